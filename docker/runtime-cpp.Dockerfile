# The image in which C and C++ repositories are fetched, built and fuzzed.
#
# sherpa-index is built outside and mounted in, so BASE and LLVM must match the machine that built
# Sherpa. The builder passes both when it builds this image itself.
ARG BASE=debian:12
FROM ${BASE}

ARG LLVM=19
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        clang-${LLVM} libclang-rt-${LLVM}-dev lld-${LLVM} llvm-${LLVM} g++ \
        cmake make meson ninja-build pkg-config python3 \
        autoconf autoconf-archive automake autopoint bison bmake flex libtool \
        ca-certificates git openssh-client \
        libclang1-${LLVM} libcjson1 libglib2.0-0 \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/*

ENV PATH=/usr/lib/llvm-${LLVM}/bin:/usr/local/bin:/usr/bin:/bin
USER 65534:65534
