CREATE TABLE reversals (seq BIGINT PRIMARY KEY, reversed_by BIGINT NOT NULL);

CREATE TABLE classifications (
    seq BIGINT NOT NULL,
    movement BIGINT NOT NULL,
    batch BIGINT NOT NULL,
    kind TEXT NOT NULL,
    by_owner INTEGER NOT NULL,
    PRIMARY KEY (seq, movement)
);
CREATE INDEX classifications_by_batch ON classifications (batch);
CREATE INDEX classifications_by_movement ON classifications (movement);
