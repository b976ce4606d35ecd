"""Report processors, and the queue that feeds them."""
