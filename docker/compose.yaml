# Sherpa on one machine. Copy .env.example to .env, fill in its two secrets, and run
# `docker compose up -d --build` in this folder. See docs/operations.md.
name: sherpa

x-build: &build
  context: ..
  network: ${SHERPA_BUILD_NETWORK:-default}
  args:
    BASE: ${SHERPA_BASE:-debian:12}
    MAVEN_OPTS: ${SHERPA_BUILD_MAVEN_OPTS:-}
    http_proxy: ${SHERPA_DOCKER_HTTP_PROXY:-}
    https_proxy: ${SHERPA_DOCKER_HTTPS_PROXY:-}
    no_proxy: ${SHERPA_DOCKER_NO_PROXY:-}

x-service-build: &service-build
  <<: *build
  dockerfile: docker/services.Dockerfile

x-container: &container
  pull_policy: never
  restart: unless-stopped
  logging:
    driver: local

x-confined: &confined
  <<: *container
  networks: [backend]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges]

x-service: &service
  <<: *confined
  user: ${SHERPA_USER:-10001:10001}
  stop_grace_period: 30s
  volumes:
    - &output ${SHERPA_OUTPUT:-./output}:/output
  depends_on:
    postgres: { condition: service_healthy }
    kafka: { condition: service_healthy }
    # It makes the output folder the services' own.
    docker: { condition: service_started }

x-password: &password
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}

x-settings: &settings
  <<: *password
  SHERPA_DATABASE_URL: host=postgres user=sherpa dbname=sherpa
  SHERPA_KAFKA_BROKERS: kafka:9092
  SHERPA_WORKER_SLOTS:
  SHERPA_PARALLEL_FUZZERS:
  SHERPA_GIT_MIRRORS:
  SHERPA_ALLOWED_PRIVATE_HOSTS:
  SHERPA_ALLOWED_IMAGES:

x-docker-settings: &docker-settings
  SHERPA_RUNTIME_IMAGE: ${SHERPA_RUNTIME_IMAGE:-sherpa-runtime-cpp:0.1.0}
  SHERPA_RUNTIME_JAVA_IMAGE: ${SHERPA_RUNTIME_JAVA_IMAGE:-sherpa-runtime-java:0.1.0}
  SHERPA_RUNTIME_BASE: ${SHERPA_RUNTIME_BASE:-${SHERPA_BASE:-debian:12}}
  SHERPA_DOCKER_REGISTRY_MIRROR:
  SHERPA_DOCKER_HTTP_PROXY:
  SHERPA_DOCKER_HTTPS_PROXY:
  SHERPA_DOCKER_NO_PROXY:

x-sandbox-settings: &sandbox-settings
  <<: [*settings, *docker-settings]
  SHERPA_DOCKER_WAIT: ${SHERPA_DOCKER_WAIT:-1}
  SHERPA_SCRATCH_DIR: /scratch
  SHERPA_SANDBOX_MEMORY_MB:

x-sandbox-volumes: &sandbox-volumes
  - *output
  - scratch:/scratch
  - socket:/run/sherpa

x-model-settings: &model-settings
  <<: *settings
  SHERPA_MODEL_URL:
  SHERPA_MODEL:
  SHERPA_MODEL_KEY:
  SHERPA_MODEL_API:
  SHERPA_MODEL_HTTP_HOSTS:
  SHERPA_JOB_TOKENS:
  SHERPA_APPROVAL_REQUIRED_GLOBS:
  MINIMAX_API_KEY:
  MINIMAX_BASE_URL:
  MINIMAX_MODEL:

services:
  api:
    <<: *service
    image: sherpa-api:0.1.0
    build: { <<: *service-build, target: api }
    ports: ["${SHERPA_PUBLISH:-127.0.0.1:8000}:8000"]
    environment:
      <<: [*settings, *docker-settings]
      SHERPA_API_TOKEN: ${SHERPA_API_TOKEN:?set it in .env}
      SHERPA_RETENTION_DAYS:
      SHERPA_WEBHOOK_URL:
      SHERPA_WEBHOOK_SECRET:

  planner:
    <<: *service
    image: sherpa-planner:0.1.0
    build: { <<: *service-build, target: planner }
    environment: *model-settings

  fixer:
    <<: *service
    image: sherpa-fixer:0.1.0
    build: { <<: *service-build, target: fixer }
    environment: *model-settings

  builder:
    <<: *service
    image: sherpa-builder:0.1.0
    build: { <<: *service-build, target: builder }
    volumes: *sandbox-volumes
    environment:
      <<: *sandbox-settings
      SHERPA_GIT_CREDENTIALS:
      SHERPA_MAVEN_SETTINGS:

  runner:
    <<: *service
    image: sherpa-runner:0.1.0
    build: { <<: *service-build, target: runner }
    volumes: *sandbox-volumes
    environment: *sandbox-settings

  # It listens only on the socket, and its network leads to none of the other containers.
  docker:
    <<: *container
    image: sherpa-docker:0.1.0
    build: { <<: *build, dockerfile: docker/daemon/Dockerfile }
    # As good as root on the host. `privileged` would ask for every capability, and so fail on a
    # host that lacks one.
    cap_add: [NET_ADMIN, SYS_ADMIN, SYS_PTRACE]
    security_opt: [apparmor=unconfined, seccomp=unconfined, systempaths=unconfined]
    networks: [fetching]
    stop_grace_period: 30s
    volumes:
      - *output
      - scratch:/scratch
      - socket:/run/sherpa
      - images:/var/lib/docker
    environment:
      <<: *docker-settings
      SHERPA_USER:

  kafka:
    <<: *confined
    image: sherpa-kafka:0.1.0
    build: { <<: *build, dockerfile: docker/kafka/Dockerfile }
    # Compression libraries unpack their native code there.
    tmpfs: ["/tmp:exec"]
    volumes: [kafka:/var/lib/kafka]
    # Loopback only: whoever reaches Kafka can submit tasks.
    ports: ["127.0.0.1:${SHERPA_KAFKA_PORT:-9092}:9094"]
    command:
      - --override
      - advertised.listeners=SERVICES://kafka:9092,HOST://127.0.0.1:${SHERPA_KAFKA_PORT:-9092}

  postgres:
    <<: *confined
    image: sherpa-postgres:0.1.0
    build: { <<: *build, dockerfile: docker/postgres/Dockerfile }
    volumes: [postgres:/var/lib/postgres]
    environment: *password

networks:
  backend:
  fetching:

volumes:
  images:
  kafka:
  postgres:
  scratch:
  socket:
