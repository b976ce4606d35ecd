"""Modules' Ruby code: read where that is enough, and otherwise run by plain `ruby` with a shim of the plugin API."""
