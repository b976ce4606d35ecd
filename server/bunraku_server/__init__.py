"""The server: HTTPS routes, access rules, the compile pool, file serving and metrics."""
