"""The default masks, for still and for moving tissue."""
