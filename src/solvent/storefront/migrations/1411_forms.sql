-- `state` is 'new', 'held', 'person', 'automatic' or 'dismissed'. `alike` says how it resembled many others.
CREATE TABLE form_messages (
    id BIGINT PRIMARY KEY,
    seq BIGINT NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    site TEXT NOT NULL,
    sender TEXT NOT NULL,
    subject TEXT NOT NULL,
    digest TEXT NOT NULL,
    alike TEXT NOT NULL,
    size BIGINT NOT NULL,
    state TEXT NOT NULL,
    waits TEXT,
    reading BIGINT,
    path TEXT
);
CREATE INDEX form_messages_by_time ON form_messages (at, size);
CREATE INDEX form_messages_by_state ON form_messages (state, alike, size);
CREATE INDEX form_messages_by_sender ON form_messages (sender, id);
CREATE INDEX form_messages_by_digest ON form_messages (digest);

-- Not in the log, so that a flood's text can be deleted.
CREATE TABLE form_texts (id BIGINT PRIMARY KEY, content TEXT NOT NULL);
