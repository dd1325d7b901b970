# Copy .env.example to .env and fill it in, then: docker compose up --build --detach --wait
# See docs/guides/deploying.md.
name: rulefuse

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Docker's default log has no size limit, and the API writes a line for each request.
  logging: &logging
    driver: local

x-settings: &settings
  RULEFUSE_DATABASE_URL: postgresql://rulefuse@database/rulefuse
  # Apart from the URL, where characters such as @ and / would need escaping.
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it in .env, which .env.example describes}
  # A name with no value is passed on from .env, if it is set there.
  RULEFUSE_ENCODER:
  RULEFUSE_LOG_LEVEL:
  RULEFUSE_MODEL_MEMORY_MB:
  RULEFUSE_INFERENCE_THREADS:
  RULEFUSE_INFERENCE_QUEUE:
  RULEFUSE_TRAIN_THREADS:
  RULEFUSE_TRAIN_NICE:
  RULEFUSE_KEEP_MODELS:
  RULEFUSE_KEEP_JOBS:
  RULEFUSE_ROOT_PATH:
  RULEFUSE_ALLOWED_ORIGINS:

x-rulefuse: &rulefuse
  <<: *confined
  build: {context: ., target: serving}
  init: true
  environment: *settings
  depends_on:
    migrate: {condition: service_completed_successfully}

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 3
  start_period: 2m

x-worker-health: &worker-health
  <<: *health
  test: [CMD-SHELL, "find /tmp/heartbeat -newermt '15 seconds ago' | grep -q ."]

services:
  database:
    image: postgres:17
    # Each Rulefuse process keeps a pool; the default of 100 is too few for more than a handful.
    command: [postgres, -c, max_connections=300]
    restart: unless-stopped
    logging: *logging
    shm_size: 256m
    environment:
      POSTGRES_USER: rulefuse
      POSTGRES_DB: rulefuse
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      <<: *health
      # Over TCP: the temporary server of a first start answers on the Unix socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, rulefuse]

  migrate:
    <<: *rulefuse
    command: [rulefuse, migrate]
    restart: "no"
    depends_on:
      database: {condition: service_healthy}

  api:
    <<: *rulefuse
    command: [rulefuse, serve, --api-only, --host, 0.0.0.0, --port, "8000"]
    scale: ${API_REPLICAS:-1}
    environment:
      <<: *settings
      RULEFUSE_ADMIN_KEY: ${RULEFUSE_ADMIN_KEY:?set it in .env, which .env.example describes}
    # Longer than the 35 s for which the API drains.
    stop_grace_period: 45s
    healthcheck:
      <<: *health
      test:
        - CMD
        - python
        - -Sc
        - |
          from http.client import HTTPConnection
          api = HTTPConnection("127.0.0.1:8000")
          api.request("GET", "/ready")
          raise SystemExit(api.getresponse().status != 200)

  compiler:
    <<: *rulefuse
    command: [rulefuse, worker, --queue, compile, --health-file, /tmp/heartbeat]
    scale: ${COMPILER_REPLICAS:-1}
    healthcheck: *worker-health

  trainer:
    <<: *rulefuse
    build: {context: ., target: trainer}
    command: [rulefuse, worker, --queue, train, --health-file, /tmp/heartbeat]
    scale: ${TRAINER_REPLICAS:-1}
    # `nice` counts only within a container. This gives way to the others, which have 1024 each.
    cpu_shares: ${TRAINER_CPU_SHARES:-64}
    environment:
      <<: *settings
      # For the download of encoders.
      HF_TOKEN:
      HF_ENDPOINT:
      HF_HUB_OFFLINE:
      HF_HUB_DISABLE_XET:
      HTTP_PROXY:
      HTTPS_PROXY:
      NO_PROXY:
      http_proxy:
      https_proxy:
      no_proxy:
    volumes:
      - encoders:/cache
    healthcheck: *worker-health

  proxy:
    <<: *confined
    build: {context: ., target: proxy}
    command: [haproxy, -W, -db, -f, /usr/local/etc/haproxy/haproxy.cfg]
    ports:
      - ${PUBLISH_ADDRESS:-127.0.0.1}:${PUBLISH_PORT:-8000}:8000
    stop_grace_period: 45s
    depends_on:
      api: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:8000/ready"]

volumes:
  database:
  encoders:
