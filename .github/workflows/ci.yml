name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      # The minimum Rust version, whose wording the files in ui-tests/ record.
      - run: rustup toolchain install 1.100 --profile default && rustup default 1.100
      - run: bash .ci/run
