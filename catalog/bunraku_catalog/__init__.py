"""What crosses the wire: values, resources, type schemas, the graph and reports."""
