"""How each node is doing, why nodes fail, and telling people of it."""
