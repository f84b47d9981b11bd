"""Where the state lives: PostgreSQL, its schema, and the work that waits in it."""
