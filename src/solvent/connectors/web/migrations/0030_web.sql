-- `seq` is the page's web.read event, and `body` the hash of its readable text, for `Log.body`.
CREATE TABLE pages (
    seq BIGINT PRIMARY KEY,
    url TEXT NOT NULL,
    final_url TEXT NOT NULL,
    status INTEGER NOT NULL,
    fetched_at TIMESTAMPTZ NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX pages_by_url ON pages (url);
CREATE INDEX pages_by_final_url ON pages (final_url);
