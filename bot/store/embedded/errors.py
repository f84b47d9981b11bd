class EmbeddedError(Exception):
    """The embedded PostgreSQL cannot run. The message gives the cause and the fix."""
