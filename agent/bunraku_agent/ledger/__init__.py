"""What a node remembers of the things that it manages, and how it removes those that have left the code."""
