"""What stands before the routes: TLS, a client's identity, the access rules, and limits on requests."""
