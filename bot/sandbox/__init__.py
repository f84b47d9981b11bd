"""A stateful stand-in for GitHub: its REST and GraphQL APIs, git over HTTP, webhooks and CI."""
