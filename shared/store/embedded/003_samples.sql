-- The progress that a step reported at earlier times, for charts.
CREATE TABLE samples (
    job_id   text NOT NULL,
    step     int NOT NULL,
    at       float8 NOT NULL,
    progress json NOT NULL,
    FOREIGN KEY (job_id, step) REFERENCES steps ON DELETE CASCADE
);
CREATE INDEX samples_of_step ON samples (job_id, step, at);
