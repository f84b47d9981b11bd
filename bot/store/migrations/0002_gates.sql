CREATE TABLE gates (
    repository bigint      NOT NULL REFERENCES repositories,
    id         integer     NOT NULL,
    kind       text        NOT NULL,
    target     text        NOT NULL,
    blocks     text[]      NOT NULL,
    state      text        NOT NULL,
    detail     text        NOT NULL,
    reason     text        NOT NULL,
    created_by text        NOT NULL,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (repository, id)
);
CREATE INDEX gates_shut ON gates (repository, kind, target) WHERE state <> 'open';
CREATE INDEX gates_blocks ON gates USING gin (blocks) WHERE state <> 'open';
