# One gateway with its store on a volume. After `threadline init`:
#   docker compose -f manifests/compose.yaml up --build --detach
name: threadline

services:
  gateway:
    build:
      context: ..
      args:
        EXTRAS: ${EXTRAS:-}
    env_file: ../.env
    environment:
      THREADLINE_DATA_DIR: /data
    # Loopback only: a proxy or a tunnel on this machine brings HTTPS.
    ports:
      - "127.0.0.1:8000:8000"
    # An agent on this machine is at http://host.docker.internal:PORT/, not at localhost.
    extra_hosts:
      - "host.docker.internal:host-gateway"
    volumes:
      - data:/data
      # - ../threadline.toml:/app/threadline.toml:ro
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    init: true
    restart: unless-stopped
    # Longer than THREADLINE_GRACE_SECONDS, so that running replies finish.
    stop_grace_period: 35s

volumes:
  data:
