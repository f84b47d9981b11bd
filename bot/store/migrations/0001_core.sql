-- Times come from the application's clock, never from now().

CREATE TABLE jobs (
    kind       text    NOT NULL,
    scope      bigint  NOT NULL,  -- a repository's id, or 0 for the whole app
    key        text    NOT NULL,
    due_at     timestamptz,       -- null while it runs unasked again, and once it is dead
    lane       text    NOT NULL,
    priority   integer NOT NULL,  -- in its lane, the lowest goes first
    runner     integer,           -- the advisory lock that the running worker holds
    attempts   integer NOT NULL DEFAULT 0,
    error      text,
    delivery   text,              -- what led to it, for the log
    PRIMARY KEY (scope, kind, key)
);
CREATE INDEX jobs_due ON jobs (lane, due_at) WHERE runner IS NULL;
CREATE INDEX jobs_running ON jobs (runner) WHERE runner IS NOT NULL;

CREATE TABLE deliveries (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    guid        text        NOT NULL UNIQUE,
    scope       bigint      NOT NULL,
    event       text        NOT NULL,
    body        bytea,  -- what Dibs reads of its JSON, until it is routed
    received_at timestamptz NOT NULL,
    handled     boolean     NOT NULL DEFAULT false,
    error       text
);
CREATE INDEX deliveries_waiting ON deliveries (scope, id) WHERE NOT handled;
CREATE INDEX deliveries_unreadable ON deliveries (scope) WHERE error IS NOT NULL;

CREATE TABLE repositories (
    id              bigint PRIMARY KEY,
    installation_id bigint      NOT NULL,
    full_name       text        NOT NULL,
    clone_url       text        NOT NULL,
    default_branch  text        NOT NULL,
    since           timestamptz NOT NULL,  -- what people did before this asks nothing of Dibs
    reachable       boolean     NOT NULL DEFAULT true,
    selected        boolean     NOT NULL DEFAULT false,  -- installed on by name
    active          boolean     NOT NULL DEFAULT false,
    adopted         boolean     NOT NULL DEFAULT false,  -- its open PRs have been listed
    config_files    jsonb       NOT NULL DEFAULT '[]',
    reconciled_to   timestamptz NOT NULL,
    last_event      bigint      NOT NULL DEFAULT 0
);
CREATE INDEX repositories_installation ON repositories (installation_id);
CREATE INDEX repositories_name ON repositories (lower(full_name));

CREATE TABLE events (
    repository bigint      NOT NULL REFERENCES repositories,
    id         bigint      NOT NULL,  -- 1, 2, 3… in commit order
    at         timestamptz NOT NULL,
    kind       text        NOT NULL,
    data       jsonb       NOT NULL,
    PRIMARY KEY (repository, id)
);
CREATE INDEX events_queue ON events (repository, (data -> 'pull'), id) WHERE kind LIKE 'queue.%';
CREATE INDEX events_at ON events (repository, at);
CREATE INDEX events_kind ON events (repository, kind, id);
-- The tasks and agents that an event names, wherever `log` looks for them.
CREATE FUNCTION subjects(repository bigint, data jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE
    RETURN jsonb_build_object(repository, jsonb_path_query_array(jsonb_build_array(
        data -> 'resource', data -> 'blocks', data -> 'tasks', data -> 'pull', data -> 'pulls',
        data -> 'thread', data -> 'earlier', data -> 'later', data -> 'by',
        data #> '{agent,pull}', data #> '{agent,name}', data #> '{agent,login}'
    ), '$[*] ? (@ != null)'));
CREATE INDEX events_subjects ON events USING gin (subjects(repository, data) jsonb_path_ops);
CREATE FUNCTION refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN RAISE 'the event log is append-only'; END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events
    EXECUTE FUNCTION refuse_rewrite();

-- Issues and pull requests, as last seen.
CREATE TABLE threads (
    repository bigint      NOT NULL REFERENCES repositories,
    number     integer     NOT NULL,
    state      text        NOT NULL,
    title      text        NOT NULL,
    author     text        NOT NULL,
    labels     text[]      NOT NULL,
    edited_at  timestamptz,
    seen_at    timestamptz NOT NULL,
    pull       jsonb,
    PRIMARY KEY (repository, number)
);
CREATE INDEX threads_open_pulls ON threads (repository, author, (pull ->> 'agent_name'))
    WHERE state = 'open' AND pull IS NOT NULL;

CREATE TABLE changed_files (
    repository bigint  NOT NULL REFERENCES repositories,
    pull       integer NOT NULL,  -- while it is open
    paths      text[]  NOT NULL,
    PRIMARY KEY (repository, pull)
);

-- Comment commands and label changes. Each is obeyed once, however often it is seen.
CREATE TABLE acts (
    repository bigint      NOT NULL REFERENCES repositories,
    id         text        NOT NULL,
    thread     integer     NOT NULL,
    kind       text        NOT NULL,
    login      text        NOT NULL,
    text       text        NOT NULL,
    at         timestamptz NOT NULL,
    position   bigint GENERATED ALWAYS AS IDENTITY,
    done       boolean     NOT NULL DEFAULT false,
    PRIMARY KEY (repository, id)
);
CREATE INDEX acts_waiting ON acts (repository, thread) WHERE NOT done;

-- What Dibs has put on each thread.
CREATE TABLE displays (
    repository   bigint  NOT NULL REFERENCES repositories,
    thread       integer NOT NULL,
    stale_since  timestamptz,
    held_until   timestamptz,
    revision     bigint  NOT NULL DEFAULT 0,
    version      bigint  NOT NULL DEFAULT 0,     -- of the columns below, for compare-and-swap
    settles_at   timestamptz,                    -- a write has no answer, and may yet take effect
    labels       text[]  NOT NULL DEFAULT '{}',  -- the `claim:` labels that are Dibs's to remove
    comment_id   bigint,
    comment      text,                           -- without an id: sent, but not confirmed
    check_run    jsonb,
    PRIMARY KEY (repository, thread)
);
CREATE INDEX displays_stale ON displays (repository) WHERE stale_since IS NOT NULL;

-- Comments still to be posted.
CREATE TABLE notices (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    repository bigint  NOT NULL REFERENCES repositories,
    thread     integer NOT NULL,
    text       text    NOT NULL,
    marker     text  -- set just before posting, to find the comment if the answer is lost
);
CREATE INDEX notices_thread ON notices (repository, thread);

CREATE TABLE claims (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    repository bigint      NOT NULL REFERENCES repositories,
    resource   text        NOT NULL,
    agent      jsonb       NOT NULL,
    held       boolean     NOT NULL,  -- false: waiting for it
    since      timestamptz NOT NULL,
    thread     integer,               -- the claim shows here, and ends when this closes
    lent_by    text,                  -- the named agent that an unnamed PR inherited it from
    ttl        interval    NOT NULL,
    expires_at timestamptz,
    paths      text[]      NOT NULL,
    branch     text,
    priority   integer     NOT NULL,
    uncollected boolean    NOT NULL,  -- handed to a waiter that has yet to ask again
    UNIQUE (repository, resource, agent)
);
CREATE UNIQUE INDEX claims_one_per_branch ON claims (repository, branch);
CREATE INDEX claims_agent ON claims (repository, (agent ->> 'login'), coalesce(lent_by, agent ->> 'name'));
CREATE INDEX claims_expiry ON claims (repository, expires_at);
CREATE UNIQUE INDEX claims_one_holder ON claims (repository, resource) WHERE held;
CREATE INDEX claims_thread ON claims (repository, thread);
CREATE INDEX claims_lent ON claims (repository) WHERE lent_by IS NOT NULL;

-- Branches that were claimed, and for what. They outlast the claim, as the branch itself does.
CREATE TABLE branches (
    repository bigint NOT NULL REFERENCES repositories,
    name       text   NOT NULL,
    agent      jsonb  NOT NULL,
    task       text,
    PRIMARY KEY (repository, name)
);

-- The named agents that have called.
CREATE TABLE agents (
    repository bigint      NOT NULL REFERENCES repositories,
    login      text        NOT NULL,
    name       text        NOT NULL,
    seen_at    timestamptz NOT NULL,
    PRIMARY KEY (repository, login, name)
);

-- What an agent is told at its next call.
CREATE TABLE news (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    repository bigint      NOT NULL REFERENCES repositories,
    agent      jsonb       NOT NULL,
    at         timestamptz NOT NULL,
    text       text        NOT NULL,
    lapsed     jsonb  -- an expired claim, which that call restores if it can
);
CREATE INDEX news_agent ON news (repository, agent);

-- When any server was last known to be up.
CREATE TABLE uptime (one boolean PRIMARY KEY DEFAULT true CHECK (one), at timestamptz);
INSERT INTO uptime DEFAULT VALUES;

CREATE TABLE queues (
    repository bigint NOT NULL REFERENCES repositories,
    branch     text   NOT NULL,
    paused     text,  -- why
    state      jsonb  NOT NULL DEFAULT '{}',
    PRIMARY KEY (repository, branch)
);

CREATE TABLE entries (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    repository bigint      NOT NULL REFERENCES repositories,
    number     integer     NOT NULL,
    branch     text        NOT NULL,
    base       text        NOT NULL,
    parent     integer,
    priority   integer     NOT NULL,
    head       text        NOT NULL,
    pinned     boolean     NOT NULL,
    queued_by  text        NOT NULL,
    queued_at  timestamptz NOT NULL,
    hints      integer     NOT NULL DEFAULT 1,  -- events that may have changed its standing
    standing   jsonb,
    progress   jsonb       NOT NULL,
    UNIQUE (repository, number)
);

-- The builds that are running or still count as evidence. The event log has the rest.
CREATE SEQUENCE build_ids;
CREATE TABLE builds (
    id         bigint  PRIMARY KEY,
    repository bigint  NOT NULL REFERENCES repositories,
    branch     text    NOT NULL,
    hints      integer NOT NULL DEFAULT 0,  -- events that may have changed its result
    runs       bigint[] NOT NULL DEFAULT '{}',  -- its workflow runs that are known to be going
    build      jsonb   NOT NULL
);
CREATE INDEX builds_branch ON builds (repository, branch);

CREATE TABLE slots (
    repository bigint      NOT NULL REFERENCES repositories,
    base       text        NOT NULL,
    branch     text        NOT NULL,
    used_at    timestamptz NOT NULL,
    PRIMARY KEY (repository, branch)
);
