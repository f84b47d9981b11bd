"""Making GitHub show what the store holds."""
