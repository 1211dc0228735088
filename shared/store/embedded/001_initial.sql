-- Times are Unix seconds by the database's clock, so that no two workers' clocks are compared.
-- Documents are json, not jsonb: they are read whole, and keep the order of their keys.

CREATE FUNCTION unix_now() RETURNS float8 LANGUAGE sql VOLATILE
    RETURN date_part('epoch', clock_timestamp());

-- One submission. Its row is the first lock of every transaction that changes one of its jobs.
CREATE TABLE tasks (
    id          text PRIMARY KEY,
    position    bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    key         text,
    request     json NOT NULL,
    last_event  bigint NOT NULL DEFAULT 0,
    created_at  float8 NOT NULL DEFAULT unix_now(),
    finished_at float8
);
CREATE INDEX tasks_finished ON tasks (finished_at) WHERE finished_at IS NOT NULL;

-- One repository of a task.
CREATE TABLE jobs (
    id                 text PRIMARY KEY,
    task_id            text NOT NULL REFERENCES tasks ON DELETE CASCADE,
    position           int NOT NULL,
    status             text NOT NULL DEFAULT 'queued' CHECK (status IN (
                           'queued', 'running', 'resuming', 'recoverable',
                           'success', 'resumed', 'error', 'resume_failed')),
    folder             text NOT NULL,
    request            json NOT NULL,
    spec               json NOT NULL,
    state              json NOT NULL,
    last_step          int NOT NULL DEFAULT 0,
    error              text,
    cancel_requested   bool NOT NULL DEFAULT false,
    resume_attempts    int NOT NULL DEFAULT 0,
    resume_error_code  text,
    resume_from_step   text NOT NULL DEFAULT '',
    last_resume_reason text NOT NULL DEFAULT '',
    -- Wall time during which a step ran: up to charged_until, and before the present budget began.
    spent_sec          float8 NOT NULL DEFAULT 0,
    earlier_sec        float8 NOT NULL DEFAULT 0,
    charged_until      float8 NOT NULL DEFAULT 0,
    created_at         float8 NOT NULL DEFAULT unix_now(),
    updated_at         float8 NOT NULL DEFAULT unix_now(),
    started_at         float8,
    finished_at        float8,
    UNIQUE (task_id, position)
);
CREATE INDEX jobs_unfinished ON jobs (task_id) WHERE finished_at IS NULL;
CREATE INDEX jobs_finished ON jobs (finished_at) WHERE finished_at IS NOT NULL;

-- Apart from the job, so that no query about a job can return them by accident. They are deleted
-- once the source is fetched.
CREATE TABLE credentials (
    job_id text PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    secret text NOT NULL
);

-- pending -> ready -> running -> done. A lost or returned attempt makes a step pending again, and a
-- step that will not finish is dropped.
CREATE TABLE steps (
    job_id       text NOT NULL REFERENCES jobs ON DELETE CASCADE,
    number       int NOT NULL,
    task_id      text NOT NULL,
    node         text NOT NULL,
    input        json NOT NULL,
    status       text NOT NULL DEFAULT 'pending'
                     CHECK (status IN ('pending', 'ready', 'running', 'done', 'dropped')),
    turn         bigint NOT NULL,
    attempt      int NOT NULL DEFAULT 0,
    losses       int NOT NULL DEFAULT 0,
    halted       bool NOT NULL DEFAULT false,
    worker       text,
    progress     json,
    outcome      text,
    message      text,
    folder       text,
    created_at   float8 NOT NULL DEFAULT unix_now(),
    announced_at float8 NOT NULL DEFAULT unix_now(),
    started_at   float8,
    seen_at      float8,
    lease_until  float8,
    finished_at  float8,
    PRIMARY KEY (job_id, number)
-- The queue's indexes need a vacuum by how many steps passed through, however many are stored.
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000,
        vacuum_index_cleanup = on);
CREATE INDEX steps_open ON steps (job_id, number) WHERE status IN ('pending', 'ready', 'running');
CREATE INDEX steps_queue ON steps (node, turn) WHERE status IN ('pending', 'ready');
CREATE INDEX steps_task_queue ON steps (task_id, node, turn) WHERE status IN ('pending', 'ready');
CREATE INDEX steps_ready ON steps (node, turn, created_at) WHERE status = 'ready';

-- Fair queueing. A node's steps are claimed in order of turn, and a new one goes behind its own
-- task's steps but level with the head of the queue, so a large task cannot hold up a small one.
CREATE FUNCTION next_turn(task text, of_node text) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN greatest(0,
        (SELECT min(turn) FROM steps WHERE node = of_node AND status IN ('pending', 'ready')),
        (SELECT max(turn) + 1 FROM steps
         WHERE task_id = task AND node = of_node AND status IN ('pending', 'ready')));
END $$;

-- The names under which a task was submitted, so that a repeat finds it.
CREATE TABLE receipts (
    name    text PRIMARY KEY,
    digest  text NOT NULL,
    task_id text NOT NULL REFERENCES tasks ON DELETE CASCADE,
    expires float8 NOT NULL
);
CREATE INDEX receipts_of_task ON receipts (task_id);

CREATE TABLE settings (
    name  text PRIMARY KEY,
    value json NOT NULL
);

-- Only for showing what is there: no step depends on its worker being listed.
CREATE TABLE workers (
    name    text PRIMARY KEY,
    nodes   json NOT NULL,
    slots   int NOT NULL,
    expires float8 NOT NULL
);

CREATE TABLE decisions (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    job_id    text NOT NULL REFERENCES jobs ON DELETE CASCADE,
    -- Null for a decision that no step led to: a submission, a cancellation or a resume.
    step      int,
    from_node text NOT NULL,
    to_nodes  json NOT NULL,
    reason    text NOT NULL,
    at        float8 NOT NULL DEFAULT unix_now()
);
CREATE INDEX decisions_of_job ON decisions (job_id, id);

CREATE TABLE events (
    task_id  text NOT NULL REFERENCES tasks ON DELETE CASCADE,
    sequence bigint NOT NULL,
    event    json NOT NULL,
    PRIMARY KEY (task_id, sequence)
);

-- Messages that are committed but not yet on the bus.
CREATE TABLE outbox (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    topic      text NOT NULL,
    key        text NOT NULL,
    -- Base64 that stands in for the key where another system chose its bytes.
    binary_key text,
    value      text NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);

CREATE TABLE logs (
    job_id   text NOT NULL REFERENCES jobs ON DELETE CASCADE,
    id       bigint GENERATED ALWAYS AS IDENTITY,
    at       float8 NOT NULL DEFAULT unix_now(),
    level    text NOT NULL,
    category text NOT NULL,
    line     text NOT NULL,
    PRIMARY KEY (job_id, id)
);

-- The lock makes one job's lines commit in the order of their ids, so a reader that asks for what
-- follows the last line it saw misses none. It is the last lock that any transaction takes.
CREATE FUNCTION append_log(job text, its_level text, its_category text, its_line text)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(1, hashtext(job));
    INSERT INTO logs (job_id, level, category, line) VALUES (job, its_level, its_category, its_line);
END $$;

-- Wall time since the job was last charged, during which one of its steps has been running.
CREATE FUNCTION uncharged_sec(job text, since float8, until float8) RETURNS float8
LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT CASE WHEN count(*) = 0 THEN 0
                        ELSE greatest(0, until - greatest(since, min(started_at))) END
            FROM steps WHERE job_id = job AND status = 'running');
END $$;
