# The Docker daemon in which sandboxes run. It needs root, and the rights to make containers.
ARG BASE=debian:12
FROM ${BASE}

RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates docker.io tini \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/*
COPY docker/runtime-*.Dockerfile docker/daemon/start.sh docker/daemon/ready.sh /opt/sherpa/
ARG BASE
ENV DOCKER_HOST=unix:///run/sherpa/docker.sock \
    SHERPA_RUNTIME_IMAGE=sherpa-runtime-cpp:0.1.0 \
    SHERPA_RUNTIME_JAVA_IMAGE=sherpa-runtime-java:0.1.0 \
    SHERPA_RUNTIME_BASE=${BASE}
HEALTHCHECK --interval=5s --start-period=30m CMD ["sh", "/opt/sherpa/ready.sh"]
ENTRYPOINT ["tini", "--", "sh", "/opt/sherpa/start.sh"]
