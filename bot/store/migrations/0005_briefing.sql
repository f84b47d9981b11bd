-- The commit at which each repository's rules and skills were last read.
CREATE TABLE libraries (
    source  bigint  PRIMARY KEY REFERENCES repositories,
    tip     text    NOT NULL,
    private boolean NOT NULL
);

-- Whose rules and skills each repository has: its own, and its owner's.
CREATE VIEW shelves AS
    SELECT id AS repository, id AS source FROM repositories
    UNION ALL
    SELECT own.id, shared.id FROM repositories AS own JOIN repositories AS shared
        ON lower(shared.full_name) = lower(split_part(own.full_name, '/', 1)) || '/.github'
    WHERE shared.installation_id = own.installation_id AND shared.reachable AND shared.id <> own.id;

-- Every version of every rule and skill. A removal is a version too.
CREATE TABLE documents (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source  bigint      NOT NULL REFERENCES repositories,
    path    text        NOT NULL,
    version integer     NOT NULL,
    kind    text        NOT NULL,
    blob    text,  -- null for a removal
    commit  text        NOT NULL,
    at      timestamptz NOT NULL,
    current boolean     NOT NULL,
    content jsonb       NOT NULL,
    UNIQUE (source, path, version)
);
CREATE INDEX documents_current ON documents (source, id) WHERE current;

CREATE TABLE readers (
    repository bigint  NOT NULL REFERENCES repositories,
    agent      jsonb   NOT NULL,
    role       text    NOT NULL DEFAULT '',
    acked_to   bigint  NOT NULL,  -- the newest document that it need not be told of
    briefed    boolean NOT NULL DEFAULT false,
    progress   text    NOT NULL DEFAULT '',
    PRIMARY KEY (repository, agent)
);

-- The versions of the rules that each agent was given.
CREATE TABLE given (
    repository bigint      NOT NULL REFERENCES repositories,
    agent      jsonb       NOT NULL,
    document   bigint      NOT NULL REFERENCES documents,
    at         timestamptz NOT NULL,
    settled    boolean     NOT NULL,  -- it came in a brief, or has been acknowledged
    PRIMARY KEY (repository, agent, document)
);

CREATE TABLE directives (
    repository bigint      NOT NULL REFERENCES repositories,
    id         integer     NOT NULL,
    audience   text        NOT NULL,
    text       text        NOT NULL,
    author     jsonb       NOT NULL,
    source     text,
    at         timestamptz NOT NULL,
    PRIMARY KEY (repository, id)
);

CREATE TABLE receipts (
    repository bigint  NOT NULL,
    directive  integer NOT NULL,
    agent      jsonb   NOT NULL,
    read       boolean NOT NULL DEFAULT false,
    acked      boolean NOT NULL DEFAULT false,
    PRIMARY KEY (repository, directive, agent),
    FOREIGN KEY (repository, directive) REFERENCES directives
);
CREATE INDEX receipts_open ON receipts (repository, agent) WHERE NOT acked;

CREATE TABLE decisions (
    repository    bigint      NOT NULL REFERENCES repositories,
    id            integer     NOT NULL,
    state         text        NOT NULL,
    text          text        NOT NULL,
    author        jsonb       NOT NULL,
    at            timestamptz NOT NULL,
    link          text,
    paths         text[]      NOT NULL,
    superseded_by integer,
    source        text,  -- the comment, review or description that it was taken from
    checked_at    timestamptz NOT NULL,  -- when that was last seen to stand unchanged
    PRIMARY KEY (repository, id)
);
CREATE INDEX decisions_source ON decisions (repository, source);
CREATE INDEX decisions_text ON decisions (repository, md5(text));
CREATE INDEX decisions_to_check ON decisions (repository, checked_at)
    WHERE state IN ('kept', 'candidate') AND source LIKE 'comment %';

-- The words and folders of the decisions that are kept.
CREATE TABLE decision_terms (
    repository bigint  NOT NULL,
    term       text    NOT NULL,
    decision   integer NOT NULL,
    PRIMARY KEY (repository, term, decision)
);
CREATE INDEX decision_terms_of ON decision_terms (repository, decision);

-- Sources that were edited or deleted, in case the news of their making comes later.
CREATE TABLE retractions (
    repository bigint      NOT NULL REFERENCES repositories,
    source     text        NOT NULL,
    at         timestamptz NOT NULL,
    PRIMARY KEY (repository, source)
);
