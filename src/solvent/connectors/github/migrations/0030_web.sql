CREATE TABLE pushes (
    action BIGINT PRIMARY KEY,
    name TEXT NOT NULL,
    url TEXT NOT NULL,
    sha TEXT NOT NULL,
    public INTEGER NOT NULL,
    agent TEXT NOT NULL,
    pushed_at TIMESTAMPTZ NOT NULL
);
CREATE INDEX pushes_by_name ON pushes (name, action);
