"""What a node remembers of the things it manages, and all that builds on it: removal, plans and targets."""
