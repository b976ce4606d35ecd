"""`bunraku impact`: how each node's catalog differs between two versions of the code."""
