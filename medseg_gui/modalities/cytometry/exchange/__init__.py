"""Gates to and from other programs."""
