"""PQL becomes the AST language, that becomes one tree, and the tree becomes SQL."""
