"""Several front processes on one port."""
