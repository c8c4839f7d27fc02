CREATE TABLE state (key TEXT PRIMARY KEY, value JSON NOT NULL);

-- `at` and `data` are text, so that the bytes that were hashed are the bytes that are stored.
CREATE TABLE events (
    seq BIGINT PRIMARY KEY,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    actor TEXT NOT NULL,
    standing TEXT NOT NULL CHECK (standing IN ('observed', 'confirmed', 'reported')),
    shift BIGINT,
    data TEXT NOT NULL,
    body TEXT,
    hash TEXT NOT NULL
);
CREATE INDEX events_by_kind ON events (kind, seq);
CREATE INDEX events_by_shift ON events (shift, seq) WHERE shift IS NOT NULL;
CREATE INDEX events_by_time ON events (at);
CREATE TABLE head (one INTEGER PRIMARY KEY CHECK (one = 1), seq BIGINT NOT NULL, hash TEXT NOT NULL);
INSERT INTO head VALUES (1, 0, '');
CREATE TABLE bodies (hash TEXT PRIMARY KEY, content TEXT);
