"""Speed and accuracy, measured: `uv run --group peers python -m benchmarks [TAB…]`."""
