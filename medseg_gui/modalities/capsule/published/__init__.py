"""Feng et al. 2011."""
