"""Has agents run now."""
