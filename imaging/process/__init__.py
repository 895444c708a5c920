"""Running work in a child process, so that a hang or crash does not harm the caller."""
