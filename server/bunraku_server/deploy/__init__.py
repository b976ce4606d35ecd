"""Takes branches of the control repository to environments."""
