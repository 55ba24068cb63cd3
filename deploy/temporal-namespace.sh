#!/bin/sh
# Makes the namespace `default` on the server at TEMPORAL_ADDRESS, and waits until it answers. Safe to repeat.
set -eu

# Postgres keeps every delivery's record, so Temporal's histories are only for looking into recent ones.
for _ in $(seq 60); do
  if temporal operator search-attribute list --namespace default >/dev/null 2>&1; then
    echo 'The namespace is ready.'
    exit 0
  fi
  temporal operator namespace describe --namespace default >/dev/null 2>&1 ||
    temporal operator namespace create --namespace default --retention 72h || true
  sleep 2
done

echo "The namespace is not ready on $TEMPORAL_ADDRESS. See that server's log." >&2
exit 1
