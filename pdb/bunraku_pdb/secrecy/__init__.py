"""Where the secrets of each node are, so that its reports can be concealed. No secret is stored."""
