-- The turns whose rows a long job has dropped, so that its totals stay right.
ALTER TABLE jobs ADD COLUMN thinned_turns int NOT NULL DEFAULT 0,
                 ADD COLUMN thinned_sec float8 NOT NULL DEFAULT 0;
