"""What a task is waiting for."""
