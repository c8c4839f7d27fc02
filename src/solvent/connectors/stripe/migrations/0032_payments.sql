CREATE TABLE links (
    id BIGINT PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    url TEXT NOT NULL,
    name TEXT NOT NULL,
    amount BIGINT NOT NULL,
    delivery_hours BIGINT NOT NULL,
    agent TEXT NOT NULL,
    live INTEGER NOT NULL,
    active INTEGER NOT NULL,
    created_at TIMESTAMPTZ NOT NULL
);
