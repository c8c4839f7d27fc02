CREATE TABLE shifts (
    id BIGINT PRIMARY KEY,
    agent TEXT NOT NULL,
    closing INTEGER NOT NULL,
    why TEXT NOT NULL,
    chain BIGINT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('queued', 'running', 'ended')),
    holder TEXT,
    queued_at TIMESTAMPTZ NOT NULL,
    started_at TIMESTAMPTZ,
    ended_at TIMESTAMPTZ,
    outcome TEXT,
    reason TEXT NOT NULL DEFAULT '',
    steps BIGINT NOT NULL DEFAULT 0,
    cost BIGINT NOT NULL DEFAULT 0,
    handover JSON
);
CREATE UNIQUE INDEX one_open_shift_an_agent ON shifts (agent) WHERE state <> 'ended';
CREATE INDEX shifts_by_agent ON shifts (agent, id);

CREATE TABLE agents (
    name TEXT PRIMARY KEY,
    schedule TEXT NOT NULL DEFAULT '',
    slot_at TIMESTAMPTZ,
    sleeps_until_at TIMESTAMPTZ,
    backs_off_until_at TIMESTAMPTZ,
    limited_until_at TIMESTAMPTZ,
    woken TEXT,
    woken_at TIMESTAMPTZ,
    chain BIGINT NOT NULL DEFAULT 0,
    read_seq BIGINT NOT NULL DEFAULT 0,
    stagnation INTEGER NOT NULL DEFAULT 0
);
