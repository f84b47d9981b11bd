"""The one command table, and running what it declares."""
