"""The open issues, and which of them an agent should take next."""
