"""The Cytometry tab on screen."""
