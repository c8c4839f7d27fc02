CREATE INDEX orders_by_delivery ON orders (delivered_by) WHERE delivered_by IS NOT NULL;
