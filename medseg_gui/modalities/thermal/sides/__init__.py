"""Left against right: two limbs laid over each other, or one body mirrored about its axis."""
