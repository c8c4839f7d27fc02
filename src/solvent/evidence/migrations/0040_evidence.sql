CREATE TABLE claims (
    id BIGINT PRIMARY KEY,
    seq BIGINT NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    agent TEXT NOT NULL,
    shift BIGINT,
    task BIGINT,
    kind TEXT NOT NULL CHECK (kind IN ('fact', 'estimate', 'inference')),
    statement TEXT NOT NULL,
    evidence TEXT NOT NULL,
    quote TEXT NOT NULL,
    verdict TEXT NOT NULL CHECK (verdict IN ('verified', 'contradicted', 'unverified')),
    reason TEXT NOT NULL,
    evidence_holds INTEGER NOT NULL,
    attribution TEXT NOT NULL,
    opinion TEXT
);
CREATE INDEX claims_by_task ON claims (task, id) WHERE task IS NOT NULL;
CREATE INDEX claims_by_verdict ON claims (verdict, id);
CREATE INDEX claims_by_time ON claims (at);

-- One row for each person or place in a stage of the funnel, however often it is reached.
-- `key` is a hash and `body` is for `Log.body`, so that a person can be erased without changing the counts.
CREATE TABLE marks (
    id BIGINT PRIMARY KEY,
    stage TEXT NOT NULL,
    key TEXT NOT NULL,
    body TEXT NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('observed', 'reported', 'confirmed', 'rejected')),
    decided_at TIMESTAMPTZ,
    agent TEXT,
    UNIQUE (key, stage)
);
CREATE INDEX marks_by_stage ON marks (stage, state, at, decided_at);

-- A day of the journal that has been written, and the end of the log on that day.
CREATE TABLE journal_days (day TEXT PRIMARY KEY, seq BIGINT NOT NULL, hash TEXT NOT NULL);
