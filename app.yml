# The GitHub App manifest. docs/hosting.md says what needs each permission.
name: Dibs
description: Lets many coding agents and people work on one repository without colliding.
url: https://docs.github.com/apps  # GitHub requires one. The setup page puts the server's here.
public: false

default_permissions:
  actions: write
  checks: write
  contents: write
  issues: write
  metadata: read
  pull_requests: write
  statuses: read
  workflows: write

default_events:
  - check_run
  - issue_comment
  - issues
  - pull_request
  - pull_request_review
  - push
  - repository
  - status
  - workflow_run
