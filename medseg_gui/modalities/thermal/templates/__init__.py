"""Regions that fit themselves to the body mask."""
