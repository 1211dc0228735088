# The five services, one target each. They are compiled once, and share all but their last layer.
#
# BASE and LLVM must match the runtime image's, because the programs of tools/ run there.
ARG BASE=debian:12

FROM ${BASE} AS compiled
ARG LLVM=19
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        cmake gcc libc6-dev ninja-build pkg-config \
        libarchive-dev libcjson-dev libclang-${LLVM}-dev libcurl4-openssl-dev \
        libglib2.0-dev libmicrohttpd-dev libpq-dev librdkafka-dev libsecret-1-dev libyaml-dev \
        llvm-${LLVM}-dev \
 && apt-get clean
WORKDIR /src
COPY CMakeLists.txt ./
COPY cmake cmake
COPY docker/runtime-*.Dockerfile docker/
COPY cli cli
COPY shared shared
COPY services services
COPY tools tools
RUN cmake -B /build -G Ninja -DCMAKE_BUILD_TYPE=RelWithDebInfo -DSHERPA_TESTS=OFF \
        -DSHERPA_INSTALL=OFF \
 && cmake --build /build --target services/all tools/all

FROM ${BASE} AS console
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates nodejs npm \
 && apt-get clean
WORKDIR /src/services/api/web
COPY services/api/web/.npmrc services/api/web/package*.json ./
RUN NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt npm ci
COPY services/api/embedded ../embedded
COPY services/api/web ./
RUN npm run build

FROM ${BASE} AS service
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates curl \
        libarchive13 libcjson1 libcurl4 libglib2.0-0 libmicrohttpd12 libpq5 librdkafka1 libyaml-0-2 \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --home-dir /tmp sherpa
# The daemon mounts /output, /scratch and /run/sherpa at the same paths: it resolves bind mounts.
# A service has no disk of its own for the build cache, unless the operator mounts one.
ENV SHERPA_LISTEN=0.0.0.0:8000 \
    SHERPA_CACHE_MB=0 \
    SHERPA_OUTPUT_DIR=/output \
    SHERPA_SANDBOX=docker \
    DOCKER_HOST=unix:///run/sherpa/docker.sock
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=5s --start-period=60s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8000/readyz"]

FROM service AS api
COPY --from=compiled /build/bin/sherpa-api /usr/local/bin/
COPY --from=console /src/build/share/sherpa/console /usr/local/share/sherpa/console
ENTRYPOINT ["sherpa-api"]

FROM service AS planner
COPY --from=compiled /build/bin/sherpa-planner /usr/local/bin/
ENTRYPOINT ["sherpa-planner"]

FROM service AS fixer
COPY --from=compiled /build/bin/sherpa-fixer /usr/local/bin/
ENTRYPOINT ["sherpa-fixer"]

FROM service AS builder
COPY --from=compiled /build/bin/sherpa-builder /build/bin/sherpa-index /build/bin/sherpa-record \
     /usr/local/bin/
ENTRYPOINT ["sherpa-builder"]

FROM service AS runner
COPY --from=compiled /build/bin/sherpa-runner /build/bin/sherpa-trial /usr/local/bin/
ENTRYPOINT ["sherpa-runner"]
