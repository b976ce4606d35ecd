"""EPP and ERB."""
