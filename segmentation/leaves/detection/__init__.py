"""Stage 1: a network finds leaves and other objects on a reduced copy of the picture."""
