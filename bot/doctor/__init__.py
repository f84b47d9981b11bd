"""What is stale, stuck or badly set up, and how to fix each thing."""
