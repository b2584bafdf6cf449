"""Speed and accuracy, measured: `uv run --group peers python -m benchmarks [TAB…]`."""

from medseg_gui.core.process import configure_process

configure_process()
