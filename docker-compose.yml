# The two passwords come from .env, as do any PASSBLAME_* settings: see docs/operating.md.
name: passblame

x-passblame: &passblame
  build: .
  env_file:
    - path: .env
      required: false
  environment:
    PASSBLAME_DATABASE_URL: postgresql://passblame:${POSTGRES_PASSWORD:?set it in .env}@postgres/passblame
    PASSBLAME_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis/0
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  api:
    <<: *passblame
    command: [serve]
    ports: ["${API_ADDRESS:-127.0.0.1}:${API_PORT:-8000}:8000"]
    depends_on: &ready
      migrate: {condition: service_completed_successfully}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 15s
      timeout: 10s
      start_period: 60s

  # No name and no port of its own, so that `--scale worker=N` works.
  worker:
    <<: *passblame
    command: [worker]
    depends_on: *ready
    volumes: ["releases:/cache"]
    mem_limit: ${WORKER_MEMORY:-18g}
    pids_limit: 2048
    stop_grace_period: 15s
    healthcheck:
      test: [CMD, passblame, worker, --check]
      interval: 60s
      timeout: 30s
      start_period: 60s

  migrate:
    <<: *passblame
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck: {disable: true}

  postgres:
    image: docker.io/library/postgres:17
    environment:
      POSTGRES_USER: passblame
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    # For workers on other machines, set PRIVATE_ADDRESS to this one's address on their network.
    ports: ["${PRIVATE_ADDRESS:-127.0.0.1}:15432:5432"]
    volumes: ["database:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      # Over TCP, because the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=passblame]
      interval: 5s
      timeout: 5s
      start_period: 60s

  # Its messages only wake workers, so it has nothing worth keeping.
  redis:
    image: docker.io/library/redis:7
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    ports: ["${PRIVATE_ADDRESS:-127.0.0.1}:16379:6379"]
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      timeout: 5s

volumes:
  database:
  releases:
