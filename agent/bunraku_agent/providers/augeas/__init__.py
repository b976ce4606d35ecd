"""The type augeas."""
