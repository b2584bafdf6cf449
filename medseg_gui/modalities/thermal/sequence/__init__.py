"""A recording: the body followed from frame to frame, and how its regions rewarm."""
