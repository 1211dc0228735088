-- Jobs that retention has deleted, until their files are gone too.
CREATE TABLE discarded (
    job_id text PRIMARY KEY,
    folder text NOT NULL,
    -- Until then a janitor is at work on it, or has just failed.
    due    float8 NOT NULL DEFAULT 0
);
CREATE INDEX discarded_due ON discarded (due);
