"""`lookup --explain` and `compile --explain`: where a value or a resource came from."""
