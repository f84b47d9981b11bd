"""Who has which work."""
