"""Evaluates syntax trees, and holds what lives for one compile: scopes, resources, collectors and relationships."""
