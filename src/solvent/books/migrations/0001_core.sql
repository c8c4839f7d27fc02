CREATE TABLE entries (
    seq BIGINT PRIMARY KEY,
    key TEXT UNIQUE,
    at TIMESTAMPTZ NOT NULL,
    day TEXT NOT NULL,
    memo TEXT NOT NULL,
    agent TEXT NOT NULL,
    model TEXT NOT NULL,
    shift BIGINT,
    estimated INTEGER NOT NULL
);
CREATE INDEX entries_by_shift ON entries (shift) WHERE shift IS NOT NULL;
CREATE INDEX entries_by_day ON entries (day);
CREATE TABLE postings (seq BIGINT NOT NULL, account TEXT NOT NULL, amount BIGINT NOT NULL, PRIMARY KEY (seq, account));
CREATE TABLE balances (account TEXT PRIMARY KEY, amount BIGINT NOT NULL);
CREATE TABLE totals (
    day TEXT NOT NULL,
    account TEXT NOT NULL,
    agent TEXT NOT NULL,
    model TEXT NOT NULL,
    amount BIGINT NOT NULL,
    PRIMARY KEY (day, account, agent, model)
);
CREATE TABLE holds (
    action BIGINT PRIMARY KEY,
    amount BIGINT NOT NULL CHECK (amount > 0),
    agent TEXT NOT NULL,
    shift BIGINT
);
