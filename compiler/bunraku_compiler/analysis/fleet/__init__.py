"""Compiling many nodes against one version of the code."""
