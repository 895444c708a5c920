"""Simulated data to try leaflab on."""
