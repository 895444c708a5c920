"""Placing each outline at full resolution, after the leaves have been found in the overview."""
