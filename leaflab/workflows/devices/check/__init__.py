"""Testing attached devices, and describing each in a model file from which it can be simulated."""
