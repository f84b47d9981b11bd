"""A worktree for each task: `start`, `push`, `finish` and `gc`."""
