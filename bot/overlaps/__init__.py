"""Whether someone is already doing this work."""
