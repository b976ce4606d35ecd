"""The kinds of value that only the compiler has, and how values print and compare."""
