"""The tree search with its models, and alpha-beta."""
