"""What lives for one compile: scopes, resources, collectors and relationships."""
