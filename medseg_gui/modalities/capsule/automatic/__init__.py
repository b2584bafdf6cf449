"""The default: landmarks from the colour and texture of each frame."""
