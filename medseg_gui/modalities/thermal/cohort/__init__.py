"""Classifiers trained and validated over subjects."""
