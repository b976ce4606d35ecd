"""The console: pages and actions over the operations in `fleet`, in a process of its own."""
