"""Filling species libraries, and naming leaves with them."""
