"""Real servers and helpers that the end-to-end tests and the benchmarks share."""
