-- A project is one repository and subfolder over all its jobs. Its row is locked after a job's.
CREATE FUNCTION project_of(spec json) RETURNS text LANGUAGE sql IMMUTABLE
    RETURN md5(regexp_replace(spec ->> 'source', '(\.git)?/*$', '') || E'\n' ||
               btrim(coalesce(spec ->> 'subdir', ''), '/'));

CREATE TABLE projects (
    id         text PRIMARY KEY,
    -- Of its latest job that was not about a change: what a scheduled one asks for.
    request    json NOT NULL,
    -- These two are as workflow/project.h describes.
    heads      json NOT NULL DEFAULT '[]',
    findings   json NOT NULL DEFAULT '[]',
    every_sec  int NOT NULL DEFAULT 0,
    due_at     float8,
    updated_at float8 NOT NULL DEFAULT unix_now()
);
CREATE INDEX projects_due ON projects (due_at) WHERE due_at IS NOT NULL;

ALTER TABLE jobs ADD COLUMN project text NOT NULL DEFAULT '';
UPDATE jobs SET project = project_of(spec) WHERE spec ->> 'source' IS NOT NULL;
CREATE INDEX jobs_of_project ON jobs (project, created_at);

-- A project's first job from now on starts from its latest that succeeded.
INSERT INTO projects (id, request, heads, updated_at)
SELECT DISTINCT ON (project) project, request,
       CASE WHEN status IN ('success', 'resumed')
            THEN json_build_array(json_build_object('folder', folder)) ELSE '[]' END,
       created_at
FROM jobs WHERE project <> ''
ORDER BY project, status IN ('success', 'resumed') DESC, created_at DESC;

-- The finding that an edit would mend, and whether its job ended before anyone had decided.
ALTER TABLE approvals ADD COLUMN finding text NOT NULL DEFAULT '',
                      ADD COLUMN withdrawn bool NOT NULL DEFAULT false;

-- News of a bug, until the webhook has taken it.
CREATE TABLE notices (
    id    bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    body  json NOT NULL,
    tries int NOT NULL DEFAULT 0,
    due   float8 NOT NULL DEFAULT 0
);
