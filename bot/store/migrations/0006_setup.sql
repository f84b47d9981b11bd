-- The app that the setup page registered. Credentials in the environment come first.
CREATE TABLE registration (
    one            boolean PRIMARY KEY DEFAULT true CHECK (one),
    app_id         text NOT NULL,
    private_key    text NOT NULL,
    webhook_secret text NOT NULL,
    client_id      text NOT NULL,
    client_secret  text NOT NULL,
    public_url     text NOT NULL,
    api_url        text NOT NULL
);

-- What polling last saw of each repository.
CREATE TABLE polls (
    repository bigint PRIMARY KEY REFERENCES repositories,
    tips       jsonb NOT NULL,  -- of the branches that matter
    busy_until timestamptz      -- null once a poll has found it quiet
);
