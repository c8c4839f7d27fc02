CREATE TABLE unfinished (
    key TEXT PRIMARY KEY,
    action BIGINT NOT NULL,
    halted INTEGER NOT NULL DEFAULT 0,
    left_behind TEXT NOT NULL DEFAULT '',
    made JSON NOT NULL
);
