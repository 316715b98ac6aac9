# Sourced by the parts of `test` and `lint` that are for Python: a virtual environment with the pinned tools and the package.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# The crate's own folder, so that what its tests have compiled is not compiled again.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$ROOT/target}
VENV=$ROOT/target/tools/python

if ! cmp -s python/requirements-dev.txt "$VENV/requirements.txt"; then
  echo "Installing the Python tools into target/tools" >&2
  [[ $(command -v python3) != /usr/bin/python3 ]] || need_packages python3-dev python3-venv
  # For mysqlclient.
  need_packages build-essential libmariadb-dev pkg-config
  python3 -m venv --clear "$VENV"
  "$VENV/bin/pip" install --quiet --disable-pip-version-check --no-compile -r python/requirements-dev.txt
  cp python/requirements-dev.txt "$VENV/requirements.txt"
fi
PATH=$VENV/bin:$PATH

# Builds an abi3 wheel with the dev profile, and installs it.
install_package() {
  local wheels=$CARGO_TARGET_DIR/python-wheel
  rm -rf "$wheels"
  (cd python && maturin build --quiet --locked --profile dev --compression-level 1 --out "$wheels")
  pip install --quiet --disable-pip-version-check --no-index --force-reinstall "$wheels"/*-abi3-*.whl
}
