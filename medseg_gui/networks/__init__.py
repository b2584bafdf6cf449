"""Pretrained networks: installing, checking and running them. Every tab works without them."""
