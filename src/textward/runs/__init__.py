"""Specs, and the work that each names: run folders, the cache, ranks and W&B. Lightning is used no further down."""
