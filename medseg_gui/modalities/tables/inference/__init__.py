"""Tests, effect sizes and intervals on plain arrays. The tests hold each to R."""
