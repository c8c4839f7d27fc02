CREATE TABLE sent_texts (id BIGINT PRIMARY KEY, action BIGINT NOT NULL, at TIMESTAMPTZ NOT NULL, sample JSON NOT NULL);
CREATE TABLE sent_text_keys (
    channel TEXT NOT NULL,
    key BIGINT NOT NULL,
    text_id BIGINT NOT NULL,
    PRIMARY KEY (channel, key, text_id)
);
