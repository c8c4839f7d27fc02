-- An agent's run of shifts without progress. `shifts` is 0 while it is making some.
CREATE TABLE stalls (
    agent TEXT PRIMARY KEY,
    shifts BIGINT NOT NULL,
    first_shift BIGINT NOT NULL,
    sales BIGINT NOT NULL,
    receipts BIGINT NOT NULL,
    pause_after BIGINT NOT NULL,
    why TEXT,
    archived TEXT
);

-- The words of a strategy are the body of the event `seq`.
CREATE TABLE strategies (
    seq BIGINT PRIMARY KEY,
    agent TEXT NOT NULL,
    registered_at TIMESTAMPTZ NOT NULL,
    review_on TEXT NOT NULL,
    sales BIGINT,
    expenses BIGINT NOT NULL,
    reviewed INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX strategies_to_review ON strategies (review_on) WHERE reviewed = 0;
