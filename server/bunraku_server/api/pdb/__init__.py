"""PuppetDB's HTTP API. Who may call it is decided where these routers are mounted."""
