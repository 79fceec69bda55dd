# Two ingress nodes and two workers on PostgreSQL and NATS, behind one port. See docs/scaling.md.
#
# Put the agent's address, the platforms' credentials, POSTGRES_PASSWORD and NATS_PASSWORD (letters
# and digits, since they go into URLs) in .env at the top of the repository, and run there:
#
#   docker compose --env-file .env -f manifests/cluster/compose.yaml up --build
name: threadline

x-node: &node
  build:
    context: ../..
    args:
      EXTRAS: postgres,nats
  env_file: ../../.env
  environment:
    THREADLINE_DATABASE_URL: postgresql://threadline:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/threadline
    THREADLINE_QUEUE_URL: nats://threadline:${NATS_PASSWORD:?set it in .env}@nats:4222
  depends_on:
    postgres:
      condition: service_healthy
    nats:
      condition: service_started
  restart: unless-stopped
  # Longer than THREADLINE_GRACE_SECONDS, so that work is handed over before the kill.
  stop_grace_period: 40s
  deploy:
    replicas: 2

services:
  ingress:
    <<: *node
    command: [serve, --host, 0.0.0.0, --role, ingress]

  worker:
    <<: *node
    command: [serve, --host, 0.0.0.0, --role, worker]

  balancer:
    image: caddy:2
    # Put your TLS proxy or tunnel in front of this port.
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro"]
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: threadline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, threadline]
      interval: 2s
      retries: 30
    restart: unless-stopped

  nats:
    image: nats:2.10
    command: [-js, -sd, /data, --user, threadline, --pass, "${NATS_PASSWORD:?set it in .env}"]
    volumes: ["nats:/data"]
    restart: unless-stopped

volumes:
  postgres:
  nats:
