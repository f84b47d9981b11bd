-- The pull requests and claimed issues that new work is compared with.
CREATE SEQUENCE work_revisions;
CREATE TABLE works (
    repository bigint  NOT NULL REFERENCES repositories,
    number     integer NOT NULL,
    work       jsonb,  -- null once it has gone, so that every process hears of that
    revision   bigint  NOT NULL DEFAULT nextval('work_revisions'),
    lines_of   text,   -- the head whose changed lines it has
    PRIMARY KEY (repository, number)
);
CREATE INDEX works_revised ON works (repository, revision);

CREATE TABLE overlaps_found (
    repository bigint  NOT NULL REFERENCES repositories,
    earlier    integer NOT NULL,
    later      integer NOT NULL,
    current    boolean NOT NULL,  -- a cleared pair is kept, so that it is said only once
    dismissed  boolean NOT NULL,
    PRIMARY KEY (repository, later, earlier)
);
CREATE INDEX overlaps_earlier ON overlaps_found (repository, earlier);

CREATE TABLE conflicts (
    repository bigint    NOT NULL REFERENCES repositories,
    pulls      integer[] NOT NULL,  -- two, in order
    heads      text[]    NOT NULL,
    paths      text[]    NOT NULL,
    PRIMARY KEY (repository, pulls)
);
