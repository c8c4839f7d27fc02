-- The text is the body of the event `seq`. `state` is 'new', 'held', 'given' or 'dismissed'.
CREATE TABLE form_messages (
    id BIGINT PRIMARY KEY,
    seq BIGINT NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    site TEXT NOT NULL,
    sender TEXT NOT NULL,
    digest TEXT NOT NULL,
    state TEXT NOT NULL
);
CREATE INDEX form_messages_by_time ON form_messages (at);
CREATE INDEX form_messages_by_state ON form_messages (state, id);
