"""Compares two versions of the code for the whole fleet, on the server."""
