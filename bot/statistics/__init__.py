"""What is worked out from the event log and the store, for people to look at."""
