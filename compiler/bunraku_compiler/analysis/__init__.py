"""Questions about code that take more than one compile: impact, validation and explanations."""
