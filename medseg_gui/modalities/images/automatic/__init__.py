"""The default: learned boundaries, and a learned order of merging."""
