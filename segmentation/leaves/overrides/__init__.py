"""Other ways to outline leaves than the network: masks, corrections and thresholds."""
