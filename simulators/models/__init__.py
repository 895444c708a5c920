"""Simulated models of real devices. Each is a JSON file: those here, and those that owners' checks write."""
