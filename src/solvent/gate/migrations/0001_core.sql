CREATE TABLE actions (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL,
    agent TEXT NOT NULL,
    shift BIGINT,
    request BIGINT,
    granted BIGINT,
    key TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    args JSON NOT NULL,
    frozen JSON NOT NULL,
    held BIGINT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('started', 'done', 'failed', 'unknown')),
    result TEXT NOT NULL DEFAULT '',
    receipt JSON,
    started_at TIMESTAMPTZ NOT NULL,
    ended_seq BIGINT
);
CREATE INDEX actions_by_name ON actions (name, started_at);
CREATE INDEX actions_by_shift ON actions (shift);
CREATE INDEX actions_unsettled ON actions (state) WHERE state IN ('started', 'unknown');

CREATE TABLE requests (
    id BIGINT PRIMARY KEY,
    seq BIGINT NOT NULL,
    action TEXT NOT NULL,
    agent TEXT NOT NULL,
    shift BIGINT,
    key TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    args JSON NOT NULL,
    frozen JSON NOT NULL,
    amount BIGINT,
    card TEXT NOT NULL,
    missing JSON NOT NULL,
    state TEXT NOT NULL,
    comment TEXT NOT NULL DEFAULT '',
    result TEXT NOT NULL DEFAULT '',
    created_at TIMESTAMPTZ NOT NULL,
    reminded_at TIMESTAMPTZ NOT NULL,
    expires_at TIMESTAMPTZ NOT NULL,
    decided_at TIMESTAMPTZ
);
CREATE INDEX requests_by_state ON requests (state, id);
CREATE TABLE grants (
    id BIGINT PRIMARY KEY,
    action TEXT NOT NULL,
    scope TEXT,
    agent TEXT,
    per_day BIGINT NOT NULL,
    until_at TIMESTAMPTZ NOT NULL,
    revoked_at TIMESTAMPTZ
);
CREATE TABLE news (agent TEXT NOT NULL, seq BIGINT NOT NULL, PRIMARY KEY (agent, seq));
CREATE TABLE notices (key TEXT PRIMARY KEY, text TEXT NOT NULL, seq BIGINT NOT NULL, since_at TIMESTAMPTZ NOT NULL);
CREATE TABLE public_things (key TEXT PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE workers (name TEXT PRIMARY KEY, seen_at TIMESTAMPTZ NOT NULL, stop BIGINT NOT NULL);
