name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: debian:12
      # The tests start sandboxes, Docker daemons and a cluster. A daemon's data needs a volume.
      options: --privileged --init --cgroupns=host --volume /tmp --volume /github/home/.cache
    steps:
      - run: apt-get update && apt-get install --yes bzip2 ca-certificates git make
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory '*'
      - run: .ci/run

  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - id: sherpa
        uses: ./
        continue-on-error: true
        with:
          path: examples/tinyconf
          time: 1m
          upload-sarif: "false"
      - name: The example's bug is found
        env:
          RESULTS: ${{ steps.sherpa.outputs.results }}
        run: grep --quiet '"crash_found":.*true' "$RESULTS/run_summary.json"
