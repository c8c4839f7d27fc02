-- What each claim's verdict rests on, so that it is taken again when that changes. See `watches.Watch`.
CREATE TABLE claim_watches (
    claim BIGINT PRIMARY KEY,
    party TEXT NOT NULL DEFAULT '',
    stamp TEXT,
    books TEXT,
    reading BIGINT,
    tries BIGINT NOT NULL DEFAULT 0,
    retry_at TIMESTAMPTZ
);
CREATE INDEX claim_watches_by_reading ON claim_watches (reading) WHERE reading IS NOT NULL;

-- Earlier claims are watched from now on. Those about payments, or called contradicted, are checked again at once.
INSERT INTO claim_watches (claim, stamp)
SELECT id, CASE WHEN verdict = 'contradicted' OR LOWER(SUBSTR(evidence, 1, 6)) IN ('paymen', 'order:') THEN 'old' END
FROM claims;
