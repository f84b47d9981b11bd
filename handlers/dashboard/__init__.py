"""The web pages that show the fleet."""
