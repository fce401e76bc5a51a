"""Benchmarks. docs/speed.md has their results."""
