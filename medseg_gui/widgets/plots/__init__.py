"""Figures drawn for the screen, PNG, SVG and PDF."""
