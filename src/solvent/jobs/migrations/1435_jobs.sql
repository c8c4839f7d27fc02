CREATE TABLE jobs (
    id BIGINT PRIMARY KEY,
    agent TEXT NOT NULL,
    command TEXT NOT NULL,
    every_s BIGINT,
    tasks JSON NOT NULL,
    seq BIGINT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('waiting', 'running', 'ended')),
    due_at TIMESTAMPTZ NOT NULL,
    ran_at TIMESTAMPTZ,
    result TEXT NOT NULL DEFAULT '',
    output TEXT NOT NULL DEFAULT '',
    digest TEXT NOT NULL DEFAULT '',
    told_seq BIGINT NOT NULL DEFAULT 0,
    calls_at TIMESTAMPTZ
);
CREATE INDEX open_jobs ON jobs (id) WHERE state <> 'ended';
CREATE INDEX calling_jobs ON jobs (agent) WHERE calls_at IS NOT NULL;

CREATE TABLE reminders (
    id BIGINT PRIMARY KEY,
    agent TEXT NOT NULL,
    due_at TIMESTAMPTZ NOT NULL,
    text TEXT NOT NULL,
    tasks JSON NOT NULL,
    pending INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX pending_reminders ON reminders (due_at) WHERE pending = 1;
