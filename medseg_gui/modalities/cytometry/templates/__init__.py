"""A panel saved with no sample in it."""
