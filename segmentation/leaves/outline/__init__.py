"""Stage 2: each outline is placed at full resolution."""
