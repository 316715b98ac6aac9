# A tag such as v0.1.0 tests, builds and publishes every package. Started by hand, it is a dry run.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run: { shell: bash }

env:
  DRY_RUN: ${{ github.event_name != 'push' }}
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  versions:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: scripts/release versions "$TAG"
        env:
          TAG: ${{ github.ref_type == 'tag' && github.ref_name || '' }}

  tests:
    needs: versions
    uses: ./.github/workflows/ci.yml

  wheels:
    needs: versions
    uses: ./.github/workflows/wheels.yml

  command:
    needs: versions
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          # Without this flag it would need Microsoft's C runtime installed.
          - { os: windows-latest, target: x86_64-pc-windows-msvc, flags: -Ctarget-feature=+crt-static }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      RUSTFLAGS: ${{ matrix.flags }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - run: scripts/release command "$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: command-${{ matrix.target }}
          path: target/dist
          if-no-files-found: error

  # One job for each registry, so that one which has failed can be run again alone.
  publish:
    needs: [tests, wheels, command]
    strategy:
      fail-fast: false
      matrix:
        package: [crates, python, jars]
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: read
      id-token: write # For PyPI's trusted publishing.
      packages: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { pattern: python-*, path: target/dist, merge-multiple: true }
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17, server-id: release }
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: scripts/release "publish-$PACKAGE"
        env:
          PACKAGE: ${{ matrix.package }}
          CARGO_REGISTRY_TOKEN: ${{ matrix.package == 'crates' && secrets.CARGO_REGISTRY_TOKEN || '' }}
          MAVEN_URL: https://maven.pkg.github.com/${{ github.repository }}
          GITHUB_TOKEN: ${{ github.token }}

  release:
    needs: publish
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { path: target/dist, merge-multiple: true }
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17 }
      - run: scripts/release jars
      - run: sha256sum -- * >../SHA256SUMS
        working-directory: target/dist
      - if: github.event_name == 'push'
        run: gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md target/dist/* target/SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
