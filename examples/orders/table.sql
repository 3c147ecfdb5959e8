CREATE TABLE orders (
  id          bigint PRIMARY KEY,
  customer_id text NOT NULL,
  country     text NOT NULL,
  sku         text NOT NULL,
  total_cents integer NOT NULL,
  currency    text NOT NULL CONSTRAINT known_currency CHECK (currency IN ('EUR', 'GBP', 'USD')),
  placed_at   timestamptz NOT NULL
);
