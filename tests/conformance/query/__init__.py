"""Queries of one data set, and PuppetDB's answers."""
