CREATE TABLE questions (
    id BIGINT PRIMARY KEY,
    seq BIGINT NOT NULL,
    text TEXT NOT NULL,
    task BIGINT,
    answer TEXT
);

-- `body` is for `Log.body`.
CREATE TABLE reports (
    id BIGINT PRIMARY KEY,
    seq BIGINT NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    agent TEXT NOT NULL,
    body TEXT NOT NULL,
    sources JSON NOT NULL,
    faults JSON NOT NULL
);
