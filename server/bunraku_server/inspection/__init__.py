"""`compile --explain` and `lookup --explain` for a node, as a server does them."""
