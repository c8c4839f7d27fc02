-- Running figures at every 500th event, so that a replay need not add up the whole log. Derived, and safe to empty.
CREATE TABLE tallies (seq BIGINT PRIMARY KEY, tally JSON NOT NULL);
