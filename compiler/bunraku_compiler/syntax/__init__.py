"""From text to syntax nodes, which evaluate themselves."""
