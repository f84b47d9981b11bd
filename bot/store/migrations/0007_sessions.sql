-- Who is signed in to the dashboard. Their tokens are in their cookies, and never here.
CREATE TABLE sessions (
    id         uuid        PRIMARY KEY,
    expires_at timestamptz NOT NULL
);
CREATE INDEX sessions_expiry ON sessions (expires_at);

-- For the dashboard's pictures of the queue.
CREATE INDEX events_builds ON events (repository, at, id) WHERE kind LIKE 'build.%';
CREATE INDEX events_landings ON events (repository, at, id) WHERE kind = 'queue.landed';
CREATE INDEX events_plans ON events (repository, (data ->> 'branch'), id)
    WHERE kind = 'queue.planned';
