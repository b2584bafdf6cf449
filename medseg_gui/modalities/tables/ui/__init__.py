"""The Tables tab on screen."""
