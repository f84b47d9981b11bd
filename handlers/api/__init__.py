"""`/api/v1`: each command of the table, as a POST with its arguments in JSON."""
