#!/bin/sh
# Brings Temporal's two databases to this release's schema. Safe to repeat. The SQL_* variables name the server.
set -eu

migrate() {
  temporal-sql-tool --database "$1" setup-schema --version 0.0
  temporal-sql-tool --database "$1" update-schema --schema-name "postgresql/v12/$2"
}

migrate temporal temporal
migrate temporal_visibility visibility
