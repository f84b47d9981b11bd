-- Each allowance earns back what is drawn on it at a steady rate.
CREATE TABLE allowances (
    name    text        NOT NULL,
    holder  text        NOT NULL,
    full_at timestamptz NOT NULL,
    PRIMARY KEY (name, holder)
);

-- Logins that are served at once. It authorises nothing: a command still reads the role.
CREATE TABLE members (
    repository bigint NOT NULL REFERENCES repositories,
    login      text   NOT NULL,
    PRIMARY KEY (repository, login)
);

-- What other logins have done, and Dibs has yet to attend to.
CREATE TABLE knocks (
    repository bigint      NOT NULL REFERENCES repositories,
    thread     integer     NOT NULL,
    login      text        NOT NULL,
    errand     smallint    NOT NULL,
    at         timestamptz NOT NULL,
    id         bigint GENERATED ALWAYS AS IDENTITY,  -- new each time that it is repeated
    PRIMARY KEY (repository, thread, login)
);

-- A parked act counts as done, and so holds nothing up, unless its knock is let in.
ALTER TABLE acts ADD parked boolean NOT NULL DEFAULT false;
CREATE INDEX acts_parked ON acts (repository, login) WHERE parked;

-- On a crowded thread, the acts before this are not read again.
ALTER TABLE threads ADD read_to timestamptz;

-- When each installation's latest writes to GitHub were made, the oldest first.
CREATE TABLE writes (
    installation bigint PRIMARY KEY,
    moments      timestamptz[] NOT NULL
);
