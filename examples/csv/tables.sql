create table products (
  sku text primary key,
  name text not null,
  price numeric,
  stock integer,
  launched date,
  note text
);

create table products_again (like products including all);
