-- The open issues, with what `next` chooses by.
CREATE TABLE backlog (
    repository   bigint      NOT NULL REFERENCES repositories,
    number       integer     NOT NULL,
    priority     integer     NOT NULL,  -- the lowest first
    created_at   timestamptz NOT NULL,
    labels       text[]      NOT NULL,  -- in lower case, as the logins are
    assignees    text[]      NOT NULL,
    paths        text[]      NOT NULL,
    blockers     integer[]   NOT NULL,  -- those that were open; 0 is one in another repository
    endorsements jsonb       NOT NULL,  -- lists of logins: it is trusted if all in any one are
    read_at      timestamptz NOT NULL,
    excerpt      text        NOT NULL,
    done         boolean     NOT NULL DEFAULT false,  -- its pull request has merged
    PRIMARY KEY (repository, number)
);
CREATE INDEX backlog_in_order ON backlog (repository, priority, created_at, number);
CREATE INDEX backlog_blocked ON backlog (repository, read_at) WHERE blockers <> '{}';

-- How far the listing of the issues that were open before Dibs has come.
CREATE TABLE adoptions (
    repository bigint      NOT NULL REFERENCES repositories,
    since      timestamptz NOT NULL,  -- the repository's, so that a new installation starts again
    cursor     text,
    done       boolean     NOT NULL,
    PRIMARY KEY (repository, since)
);
