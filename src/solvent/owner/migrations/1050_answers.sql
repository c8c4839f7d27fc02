-- What each command answered, for when it is sent again. `key` and `digest` are hashes of its key and its content.
CREATE TABLE answers (key TEXT PRIMARY KEY, digest TEXT NOT NULL, answer TEXT NOT NULL, at TIMESTAMPTZ NOT NULL);
CREATE INDEX answers_by_time ON answers (at);
