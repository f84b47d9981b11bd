"""The ways in: each translates a request and hands it to `bot`."""
