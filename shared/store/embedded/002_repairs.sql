-- A step that is held waits for a person: it is open, but is not announced.
ALTER TABLE steps ADD COLUMN held bool NOT NULL DEFAULT false;

-- One edit that one held step wants to make. Deciding it releases the step, and so spends it.
CREATE TABLE approvals (
    id         text PRIMARY KEY,
    job_id     text NOT NULL REFERENCES jobs ON DELETE CASCADE,
    step       int NOT NULL,
    status     text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'approved', 'denied')),
    digest     text NOT NULL,
    path       text NOT NULL,
    diff       text NOT NULL,
    reason     text NOT NULL,
    created_at float8 NOT NULL DEFAULT unix_now(),
    decided_at float8,
    UNIQUE (job_id, step)
);
CREATE INDEX approvals_by_status ON approvals (status, created_at);

-- What failed and what worked when a repository was repaired, for its next job.
CREATE TABLE memories (
    source text PRIMARY KEY,
    notes  json NOT NULL
);
