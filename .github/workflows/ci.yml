name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    # Debian 12, whose servers the tests are written for. Its first process must collect those that they kill.
    container: { image: "rust:1.95-bookworm", options: --init }
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        # The test of an upgrade builds the last release from the history.
        with: { fetch-depth: 0 }
      # The scripts get actionlint and cargo-deny with it.
      - uses: mamba-org/setup-micromamba@v2
        with: { init-shell: none, post-cleanup: none }
      - run: rustup component add clippy rustfmt
      - run: git config --global --add safe.directory '*'
      - run: .ci/run

  oldest-rust:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: scripts/test oldest-rust
        shell: bash

  wasm:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 20 }
      - run: rustup toolchain install 1.95 --profile minimal --component clippy
      - run: RUSTUP_TOOLCHAIN=1.95 scripts/check-platforms wasm

  image:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: docker build -t nivis .
      - run: docker run --rm nivis generate --store none --node 7
