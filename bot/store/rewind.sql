-- Run once, at the first start on a restored database. The table `restored` holds the time.
-- The Dibs that was backed up may have worked on, so GitHub can be ahead of what is stored here.

-- What was pending has been done since, and what was asked since has been answered.
UPDATE deliveries SET handled = true WHERE NOT handled;
UPDATE acts SET done = true WHERE NOT done;
DELETE FROM notices;
DELETE FROM sessions;  -- Some may have been signed out.

UPDATE repositories SET
    since = restored.at,
    reconciled_to = CASE WHEN active THEN reconciled_to ELSE restored.at END,
    restored_to = CASE WHEN active THEN least(restored_to, last_up) END,
    -- Readers hold cursors into the lost part of the log, so skip more ids than that can have used:
    -- ten a second, but not so many that they outgrow a cursor.
    last_event = last_event
        + least(10000 + 10 * abs(extract(epoch FROM restored.at - last_up)), 100000000)::bigint
FROM restored, LATERAL (SELECT coalesce(uptime.at, restored.at) AS last_up FROM uptime) AS backup;

-- An entry may have been withdrawn or gated since, and a landing cannot be taken back.
WITH paused AS (
    INSERT INTO queues (repository, branch, paused)
    SELECT DISTINCT repository, branch,
        'Dibs was restored from a backup, so check that all that is queued should still land.'
    FROM entries
    ON CONFLICT (repository, branch) DO UPDATE SET paused = excluded.paused
    WHERE queues.paused IS NULL
    RETURNING repository, branch
), logs AS (
    UPDATE repositories SET last_event = last_event + 1 WHERE active RETURNING id, last_event
)
INSERT INTO events (repository, id, at, kind, data)
SELECT id, last_event, restored.at, 'repository.restored',
    jsonb_build_object('paused', ARRAY(SELECT branch FROM paused WHERE repository = logs.id))
FROM logs, restored;

DROP TABLE restored;
