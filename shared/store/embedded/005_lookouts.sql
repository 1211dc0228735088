-- PostgreSQL wakes every session that listens for every notification, whatever its channel. So of
-- the workers that have a free slot for the same nodes only one listens: their lookout. Its post is
-- an advisory lock of class 2, and the others wait for that.

-- Waits for the post, but for less than the second after which PostgreSQL searches all who wait for
-- a deadlock. A lookout that says nothing for `silence_ms` loses its session, and with it the post.
CREATE FUNCTION take_post(post int, silence_ms int) RETURNS bool LANGUAGE plpgsql
SET lock_timeout = 900 AS $$
BEGIN
    PERFORM pg_advisory_lock(2, post);
    PERFORM set_config('idle_session_timeout', silence_ms::text, false);
    LISTEN sherpa_ready;
    RETURN true;
EXCEPTION WHEN lock_not_available THEN
    RETURN false;
END $$;

-- Gives the post to whoever has waited longest. If nobody has and `may_stay`, the caller keeps it.
CREATE FUNCTION leave_post(post int, may_stay bool) RETURNS bool LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_unlock(2, post);
    IF may_stay AND pg_try_advisory_lock(2, post) THEN
        RETURN true;
    END IF;
    UNLISTEN sherpa_ready;
    RESET idle_session_timeout;
    RETURN false;
END $$;
