"""The verbs, each with its signature and docstring, written once for all containers."""
