CREATE TABLE orders (
    id BIGINT PRIMARY KEY,
    payment TEXT NOT NULL UNIQUE,
    link BIGINT,
    email TEXT NOT NULL,
    amount BIGINT NOT NULL,
    currency TEXT NOT NULL,
    description TEXT NOT NULL,
    live INTEGER NOT NULL,
    paid_at TIMESTAMPTZ NOT NULL,
    due_at TIMESTAMPTZ NOT NULL,
    delivered_at TIMESTAMPTZ,
    delivered_by BIGINT,
    refunded BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX orders_by_email ON orders (email);
CREATE INDEX orders_open ON orders (id) WHERE delivered_at IS NULL AND refunded < amount;
CREATE TABLE order_refunds (key TEXT PRIMARY KEY, order_id BIGINT NOT NULL, amount BIGINT NOT NULL);
CREATE INDEX refunds_by_order ON order_refunds (order_id);

CREATE TABLE movements (
    id BIGINT PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    place TEXT NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    amount BIGINT NOT NULL,
    fee BIGINT NOT NULL,
    description TEXT NOT NULL,
    kind TEXT NOT NULL,
    origin TEXT,
    payment TEXT,
    pending INTEGER NOT NULL,
    by_owner INTEGER NOT NULL
);
CREATE INDEX movements_by_kind ON movements (kind, at);
CREATE INDEX movements_by_origin ON movements (origin) WHERE origin IS NOT NULL;
CREATE INDEX movements_by_payment ON movements (payment) WHERE payment IS NOT NULL;
CREATE INDEX movements_pending ON movements (at) WHERE pending = 1;

CREATE TABLE obligations (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL,
    amount BIGINT NOT NULL,
    due TEXT NOT NULL,
    every_months BIGINT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('open', 'paid', 'cancelled')),
    from_reserve BIGINT NOT NULL DEFAULT 0
);
CREATE TABLE flags (amount BIGINT PRIMARY KEY, seq BIGINT NOT NULL);
