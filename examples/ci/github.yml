# Save as .github/workflows/fuzz.yml, and put the owner of your copy of Sherpa in place of OWNER.
name: Fuzz

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"

permissions:
  actions: read
  contents: read
  security-events: write

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          submodules: recursive
      - id: sherpa
        uses: OWNER/sherpa@main
        with:
          time: 10m
          # Empty unless it is a pull request.
          base: ${{ github.event.pull_request.base.sha }}
      # Anyone who can read the repository can download this, with the inputs that crash.
      - if: failure() && github.event.repository.private
        uses: actions/upload-artifact@v4
        with:
          name: findings
          path: |
            ${{ steps.sherpa.outputs.results }}/report.html
            ${{ steps.sherpa.outputs.results }}/findings
