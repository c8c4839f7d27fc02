-- `live_at` is when the address was first seen to serve the deployed files, and is empty until then.
CREATE TABLE sites (
    name TEXT PRIMARY KEY,
    url TEXT NOT NULL,
    domain TEXT,
    action BIGINT NOT NULL,
    agent TEXT NOT NULL,
    deployed_at TIMESTAMPTZ NOT NULL,
    live_at TIMESTAMPTZ,
    removed_at TIMESTAMPTZ
);
