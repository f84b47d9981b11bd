"""Measurements of a real `dibs serve` process. docs/benchmarks.md has the method."""
