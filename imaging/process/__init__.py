"""Running work in a child process, where a hang or a crash can be ended without harm to the caller."""
