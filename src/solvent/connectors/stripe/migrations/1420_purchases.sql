ALTER TABLE links ADD COLUMN file TEXT NOT NULL DEFAULT '';
ALTER TABLE links ADD COLUMN file_name TEXT NOT NULL DEFAULT '';
ALTER TABLE links ADD COLUMN every TEXT NOT NULL DEFAULT '';
ALTER TABLE links ADD COLUMN portal TEXT NOT NULL DEFAULT '';
ALTER TABLE links ADD COLUMN site TEXT NOT NULL DEFAULT '';
ALTER TABLE links ADD COLUMN work INTEGER NOT NULL DEFAULT 1;

CREATE TABLE checkouts (
    id BIGINT PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    link BIGINT NOT NULL,
    email TEXT NOT NULL,
    answers TEXT NOT NULL,
    seq BIGINT NOT NULL,
    download_key TEXT NOT NULL,
    download_until TIMESTAMPTZ NOT NULL
);
CREATE INDEX checkouts_by_email ON checkouts (email);
CREATE TABLE checkout_orders (order_id BIGINT PRIMARY KEY, checkout BIGINT NOT NULL);
CREATE INDEX orders_by_checkout ON checkout_orders (checkout, order_id);

CREATE TABLE subscriptions (
    id BIGINT PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL,
    period_end TIMESTAMPTZ,
    ends_at TIMESTAMPTZ,
    suspended_by TEXT NOT NULL,
    read_at TIMESTAMPTZ NOT NULL
);

CREATE TABLE buyer_letters (
    id BIGINT PRIMARY KEY,
    key TEXT NOT NULL,
    checkout BIGINT NOT NULL,
    kind TEXT NOT NULL,
    queued_at TIMESTAMPTZ NOT NULL,
    waiting INTEGER NOT NULL,
    error TEXT NOT NULL
);
CREATE INDEX letters_by_checkout ON buyer_letters (checkout);
CREATE INDEX letters_waiting ON buyer_letters (id) WHERE waiting = 1;
