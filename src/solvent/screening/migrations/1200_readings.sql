CREATE TABLE readings (
    id BIGINT PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    question TEXT NOT NULL,
    answers JSON NOT NULL,
    answer TEXT,
    passage_start BIGINT NOT NULL,
    passage_end BIGINT NOT NULL,
    model TEXT NOT NULL,
    seq BIGINT NOT NULL,
    owner_answer TEXT
);
