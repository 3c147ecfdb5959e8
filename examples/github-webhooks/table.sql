create table commits (
  repository text not null,
  sha text not null,
  message text not null,
  author text not null,
  committed_at timestamptz not null,
  primary key (repository, sha)
);
