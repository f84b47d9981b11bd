"""The ways in that run on an agent's machine, and reach the server over HTTP."""
