-- For each stretch of the log, by its first event, a filter of the words in it. Derived, and safe to empty.
CREATE TABLE sieves (seq BIGINT PRIMARY KEY, bits TEXT NOT NULL);
