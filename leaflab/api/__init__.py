"""Public names of `leaflab` that the lower packages define. One module for each, so that each loads alone."""
