"""The store: PuppetDB's commands, tables, query languages and retention."""
