-- `file` is the SHA-256 of a Parquet file in .solvent/datasets/, and `fields` lists its columns.
CREATE TABLE snapshots (
    id BIGINT PRIMARY KEY,
    seq BIGINT NOT NULL,
    dataset TEXT NOT NULL,
    taken_at TIMESTAMPTZ NOT NULL,
    source TEXT NOT NULL,
    file TEXT NOT NULL,
    size BIGINT NOT NULL,
    fields JSON NOT NULL,
    key TEXT,
    notes JSON NOT NULL,
    differs INTEGER NOT NULL
);
CREATE INDEX snapshots_by_time ON snapshots (dataset, taken_at, id);

CREATE TABLE observations (
    dataset TEXT NOT NULL,
    due_at TIMESTAMPTZ NOT NULL,
    seq BIGINT NOT NULL,
    snapshot BIGINT,
    PRIMARY KEY (dataset, due_at)
);

-- A query is rerun over the snapshots up to `through`, so later data does not change its answer.
CREATE TABLE queries (
    id BIGINT PRIMARY KEY,
    seq BIGINT NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    agent TEXT NOT NULL,
    statement TEXT NOT NULL,
    through BIGINT NOT NULL,
    result JSON NOT NULL
);
