"""A small GitHub Actions: it runs a repository's workflows on pushes and pull requests."""
