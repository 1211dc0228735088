# The image in which Java repositories are built and fuzzed. Git runs in the other runtime image.
#
# Jazzer and JaCoCo are not in it: a job downloads them with the library's dependencies.
ARG BASE=debian:12
FROM ${BASE}

RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates default-jdk-headless maven python3 \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/*

USER 65534:65534
