CREATE TABLE conflicts (
    repository bigint    NOT NULL REFERENCES repositories,
    pulls      integer[] NOT NULL,  -- two, in order
    heads      text[]    NOT NULL,
    paths      text[]    NOT NULL,
    PRIMARY KEY (repository, pulls)
);
