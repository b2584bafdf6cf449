"""Ornek et al. 2020."""
