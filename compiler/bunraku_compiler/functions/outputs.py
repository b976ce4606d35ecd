"""`output`, which publishes a value with a node's catalog."""
