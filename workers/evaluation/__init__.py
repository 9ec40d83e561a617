"""Scores, benchmarks and the papers' experiments."""
