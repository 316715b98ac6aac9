name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    # Debian 12, whose servers the tests are written for.
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        # The test of an upgrade builds the last release from the history.
        with: { fetch-depth: 0 }
      - run: rustup component add clippy rustfmt
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  without-servers:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      # The minimum version that Cargo.toml states.
      - run: rustup toolchain install 1.89 --profile minimal
      - run: cargo +1.89 test --locked --all-features

  wasm:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 20 }
      - run: rustup toolchain install 1.89 --profile minimal
      - run: RUSTUP_TOOLCHAIN=1.89 scripts/check-platforms wasm

  image:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: docker build -t nivis .
      - run: docker run --rm nivis generate --store none --node 7
