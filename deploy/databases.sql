-- Run once by psql, at Postgres's first start. Neither role is a superuser or can enter the other's databases.
\getenv hookwright_password HOOKWRIGHT_DATABASE_PASSWORD
\getenv temporal_password TEMPORAL_DATABASE_PASSWORD

CREATE ROLE hookwright LOGIN PASSWORD :'hookwright_password';
CREATE DATABASE hookwright OWNER hookwright;

CREATE ROLE temporal LOGIN PASSWORD :'temporal_password';
CREATE DATABASE temporal OWNER temporal;
CREATE DATABASE temporal_visibility OWNER temporal;

REVOKE ALL ON DATABASE hookwright, temporal, temporal_visibility FROM PUBLIC;
