"""When it will land: the merge queue."""
