"""The Cardiac tab on screen."""
