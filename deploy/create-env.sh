#!/bin/sh
# Writes .env for docker-compose.yml, with new random secrets.
set -eu
cd "$(dirname "$0")/.."

if [ -e .env ]; then
  echo '.env exists already, and was left alone: the database needs the secrets that it was made with.' >&2
  exit 1
fi

settings=$(
  while IFS= read -r line; do
    case $line in
      '#'*) secret= ;;
      HOOKWRIGHT_MASTER_KEY=) secret=$(openssl rand -base64 32) ;;
      *=) secret=$(openssl rand -hex 24) ;;
      *) secret= ;;
    esac
    printf '%s\n' "$line$secret"
  done <.env.example
)
umask 077
printf '%s\n' "$settings" >.env
echo 'Wrote .env. Your API key is its HOOKWRIGHT_API_KEY; back up its HOOKWRIGHT_MASTER_KEY.'
