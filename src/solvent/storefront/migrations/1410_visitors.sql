-- `kind` is 'visitors' (with no name), 'page' or 'referrer'.
CREATE TABLE site_visits (
    site TEXT NOT NULL,
    day TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    times BIGINT NOT NULL,
    PRIMARY KEY (site, day, kind, name)
);
