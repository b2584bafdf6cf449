"""Generated data, for the example, the tests and the benchmarks."""
