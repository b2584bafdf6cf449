"""Models: training them, and their files."""
