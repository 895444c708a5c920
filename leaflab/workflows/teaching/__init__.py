"""Learning a lab's own lesions and background."""
