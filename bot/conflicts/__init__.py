"""Which open pull requests will conflict with each other."""
