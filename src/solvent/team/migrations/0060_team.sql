CREATE TABLE tasks (
    id BIGINT PRIMARY KEY,
    title TEXT NOT NULL,
    details TEXT NOT NULL,
    agent TEXT NOT NULL,
    added_by TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('backlog', 'in_progress', 'review', 'done', 'failed', 'cancelled')),
    after JSON NOT NULL,
    files JSON NOT NULL,
    check_command TEXT NOT NULL,
    attempts BIGINT NOT NULL DEFAULT 0,
    round BIGINT NOT NULL DEFAULT 0,
    lease TEXT,
    lease_until_at TIMESTAMPTZ,
    feedback TEXT NOT NULL DEFAULT '',
    result TEXT NOT NULL DEFAULT '',
    report JSON NOT NULL,
    cost BIGINT,
    added_at TIMESTAMPTZ NOT NULL,
    changed_at TIMESTAMPTZ NOT NULL,
    changed_seq BIGINT NOT NULL
);
CREATE INDEX tasks_by_state ON tasks (state, agent, id);
CREATE INDEX tasks_by_change ON tasks (changed_seq);

CREATE TABLE submissions (
    id BIGINT PRIMARY KEY,
    task BIGINT NOT NULL,
    round BIGINT NOT NULL,
    author TEXT NOT NULL,
    summary TEXT NOT NULL,
    files JSON NOT NULL,
    claims JSON NOT NULL,
    state TEXT NOT NULL,
    checks TEXT NOT NULL DEFAULT '',
    notes TEXT NOT NULL DEFAULT '',
    comment TEXT NOT NULL DEFAULT '',
    request BIGINT,
    changed_at TIMESTAMPTZ NOT NULL
);
CREATE INDEX submissions_by_task ON submissions (task, id);
CREATE INDEX submissions_by_state ON submissions (state, id);
