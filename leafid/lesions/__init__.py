"""Lesions: finding them, measuring them, and teaching leaflab what they look like."""
