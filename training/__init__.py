"""Makes the data for every shipped model, fits it, and writes its card."""
