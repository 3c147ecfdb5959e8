create table api_customers (
  id bigint primary key,
  name text not null,
  plan text not null
);
