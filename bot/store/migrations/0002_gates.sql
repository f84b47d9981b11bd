CREATE TABLE gates (
    repository bigint      NOT NULL REFERENCES repositories,
    id         integer     NOT NULL,
    condition  jsonb       NOT NULL,
    target     text        NOT NULL,  -- as it is shown: empty if it is in a private repository
    blocks     text[]      NOT NULL,
    state      text        NOT NULL,
    detail     text        NOT NULL,
    reason     text        NOT NULL,
    created_by text        NOT NULL,
    created_at timestamptz NOT NULL,
    by         text,
    timeout_at timestamptz,
    escalated  boolean     NOT NULL DEFAULT false,
    removed    boolean     NOT NULL DEFAULT false,  -- kept, as open, so that its id is not reused
    PRIMARY KEY (repository, id)
);
CREATE INDEX gates_shut ON gates (repository, id) WHERE state <> 'open';
CREATE INDEX gates_watching ON gates (condition, repository) WHERE state <> 'open';

-- What the `Depends-on` lines of a thread's body name. Each is judged once, while it stands.
CREATE TABLE dependencies (
    repository bigint  NOT NULL REFERENCES repositories,
    thread     integer NOT NULL,
    reference  text    NOT NULL,
    gate       integer,
    quiet      boolean NOT NULL,  -- it was written before Dibs came
    judged     boolean NOT NULL DEFAULT false,
    PRIMARY KEY (repository, thread, reference)
);
