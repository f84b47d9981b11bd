"""Issues and pull requests: what they are now, and what people asked on them."""
