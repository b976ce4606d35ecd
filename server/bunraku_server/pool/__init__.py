"""The compile pool: worker processes, and the front's hold on them."""
