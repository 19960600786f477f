# export POSTGRES_PASSWORD=$(openssl rand -hex 24)     (or keep it in .env)
# docker compose run --rm api keys create admin
# docker compose up --detach

x-everspan: &everspan
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  networks: [private]

x-settings: &settings
  EVERSPAN_DATABASE_URL: postgresql://everspan@postgres/everspan
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a password for the database}

x-after-postgres: &after-postgres
  postgres:
    condition: service_healthy

services:
  postgres:
    image: postgres:18
    # Statements and the details of errors can quote users' data.
    command: [postgres, --log_min_error_statement=panic, --log_error_verbosity=terse]
    restart: unless-stopped
    environment:
      POSTGRES_USER: everspan
      POSTGRES_PASSWORD: *password
    volumes: [database:/var/lib/postgresql]
    networks: [private]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=everspan]
      interval: 5s
      start_period: 30s

  api:
    <<: *everspan
    command: [serve, --workers=0]
    environment: *settings
    depends_on: *after-postgres
    networks: [private, public]
    ports: ["${EVERSPAN_PUBLISH:-127.0.0.1:8000}:8000"]

  worker:
    <<: *everspan
    command: [worker]
    environment:
      <<: *settings
      EVERSPAN_SCHEDULER: ${EVERSPAN_SCHEDULER:-}
    depends_on: *after-postgres
    healthcheck:
      test: [CMD, everspan, worker, --check]
      interval: 30s
      start_period: 30s

  # EVERSPAN_SCHEDULER=tcp://dask-scheduler:8786 docker compose --profile cluster up --detach
  # Dask runs the code of whoever reaches it, so none of its ports may ever be published.
  dask-scheduler:
    <<: *everspan
    profiles: [cluster]
    entrypoint: [dask, scheduler, --port=8786, --no-dashboard]
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8786), 5)"]
      interval: 10s

  dask-worker:
    <<: *everspan
    profiles: [cluster]
    entrypoint: [dask, worker, "tcp://dask-scheduler:8786", --worker-port=8788, --no-dashboard]
    deploy:
      replicas: ${DASK_WORKERS:-2}
    depends_on:
      dask-scheduler:
        condition: service_healthy
    healthcheck:
      test: [CMD, python, -c, "import socket as s; s.create_connection((s.gethostname(), 8788), 5)"]
      interval: 10s

networks:
  private:
    internal: true
  public:

volumes:
  database:
