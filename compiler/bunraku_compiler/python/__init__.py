"""Manifests and plugins that are written in Python. `bunraku.dsl` and `bunraku.plugins` are their public face."""
