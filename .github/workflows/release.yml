# For a tag such as v0.1.0, builds the command and the Python wheels, and drafts a release with them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  command:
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
    defaults:
      run: { shell: bash }
    env:
      TARGET: ${{ matrix.target }}
      RUSTFLAGS: ${{ matrix.flags }}
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGET"
      - run: cargo +1.95 install --locked --path cli --root out --target "$TARGET"
      - run: out/bin/nivis generate --store local | out/bin/nivis decode
      - run: |
          cp LICENSE-* out/bin
          tar -czf "nivis-$TARGET.tar.gz" -C out/bin .
      - uses: actions/upload-artifact@v4
        with:
          name: command-${{ matrix.target }}
          path: nivis-*.tar.gz

  wheels:
    uses: ./.github/workflows/wheels.yml

  release:
    if: github.ref_type == 'tag'
    needs: [command, wheels]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: { path: files, merge-multiple: true }
      - run: sha256sum -- * >../SHA256SUMS
        working-directory: files
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" files/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
