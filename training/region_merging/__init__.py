"""The network of the default segmentation method."""
