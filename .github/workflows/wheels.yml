name: Wheels

# It leaves the Python package's files as artifacts named python-*.
on:
  workflow_call:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        # The oldest that the abi3 wheel serves, and the free-threaded build, which needs a wheel of its own.
        python: ["3.10", 3.14t]
        platform:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, linux: "2_28" }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, linux: "2_28" }
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl, linux: musllinux_1_2 }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, linux: musllinux_1_2 }
          - { os: macos-latest, target: universal2-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.platform.os }}
    env:
      IS_MUSL: ${{ endsWith(matrix.platform.target, 'musl') }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: PyO3/maturin-action@v1
        with:
          working-directory: python
          target: ${{ matrix.platform.target }}
          manylinux: ${{ matrix.platform.linux || 'auto' }}
          args: --release --locked --out dist --interpreter ${{ runner.os == 'Linux' && format('python{0}', matrix.python) || 'python' }}
      - if: env.IS_MUSL != 'true'
        shell: bash
        run: |
          python -m pip install python/dist/*.whl
          python python/tests/programs/smoke.py
      # There is no such image of the free-threaded build.
      - if: env.IS_MUSL == 'true' && matrix.python == '3.10'
        run: |
          docker run --rm --volume "$PWD/python:/package" python:3.10-alpine \
            sh -c "pip install /package/dist/*.whl && python /package/tests/programs/smoke.py"
      - uses: actions/upload-artifact@v4
        with:
          name: python-${{ matrix.python }}-${{ matrix.platform.target }}
          path: python/dist
          if-no-files-found: error

  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.x" }
      - uses: PyO3/maturin-action@v1
        with:
          working-directory: python
          command: sdist
          args: --out dist
      # pip unpacks it outside the checkout, so this shows that it has all that it needs.
      - run: python -m pip install python/dist/*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: python-source
          path: python/dist
          if-no-files-found: error
