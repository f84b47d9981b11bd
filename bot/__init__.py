"""What Dibs decides and stores."""
