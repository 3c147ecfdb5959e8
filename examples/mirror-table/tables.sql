CREATE TYPE stock_state AS ENUM ('available', 'reserved', 'damaged');

CREATE TABLE stock (
  warehouse  text,
  sku        bigint,
  quantity   integer NOT NULL,
  state      stock_state NOT NULL DEFAULT 'available',
  price      numeric,
  shelves    text[],
  details    jsonb,
  label      bytea,
  made_on    date,
  on_sale    tstzrange,
  updated_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (warehouse, sku)
);

INSERT INTO stock (warehouse, sku, quantity, price, shelves, details, label, made_on, on_sale)
SELECT warehouse, sku, sku % 40, sku * 1.10, ARRAY['A' || sku % 9, NULL], jsonb_build_object('grams', sku),
  sha256(int8send(sku)), date '2024-01-01' + sku, tstzrange('2025-01-01', NULL)
FROM unnest(ARRAY['Lyon', 'Oslo']) warehouse, generate_series(1, 500) sku;

CREATE TABLE stock_polled (LIKE stock INCLUDING ALL);
CREATE TABLE stock_captured (LIKE stock INCLUDING ALL);
