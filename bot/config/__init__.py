"""A repository's settings: their shape, their file, and keeping the last good ones."""
