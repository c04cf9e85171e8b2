"""Grids of specs, their workers, and what to draw from their records."""
