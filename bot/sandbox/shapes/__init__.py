"""The model as GitHub's JSON, for REST responses and webhooks alike."""
