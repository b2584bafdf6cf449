"""The capsule tab on screen."""
