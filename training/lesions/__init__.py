"""The network that tells lesions from healthy tissue."""
