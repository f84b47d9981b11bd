-- When the restored backup was made, until the status comments written since have been found.
ALTER TABLE repositories ADD restored_to timestamptz;

CREATE INDEX acts_with_text ON acts (at) WHERE done AND text <> '';
