"""Saved plans: what a run would do, written down so that a later run can be held to it."""
