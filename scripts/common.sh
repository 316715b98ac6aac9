# Sourced by the other scripts: strict mode, the repository's root, and installing what is missing.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
ROOT=$PWD
PATH=$PATH:$ROOT/target/tools/bin
# The commit of the last release, which this code must stay compatible with.
RELEASE=b1a691e

# Installs those of the named Debian packages that are missing, and says so first.
need_packages() {
  local package missing=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu; going on as if these were installed: $*" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt-get: ${missing[*]}" >&2
  echo "Debian may start some of them as services; the tests run copies of their own." >&2
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# What the tests link against, and the servers and tools that they start.
need_test_packages() {
  need_packages build-essential pkg-config libmariadb-dev libpq-dev openssl tzdata faketime \
    redis-server postgresql pgbouncer mariadb-server libnss-wrapper etcd-server zookeeper libslf4j-java \
    sqlite3 curl python3 python3-jsonschema python3-pip
  command -v node >/dev/null || need_packages nodejs
}

# ClickHouse's engine, as its makers publish it for Python. Debian's ClickHouse is too old.
need_chdb() {
  [[ -d $ROOT/target/tools/chdb/chdb ]] && return
  echo "Installing chDB into target/tools" >&2
  /usr/bin/python3 -m pip install --quiet --no-deps --no-compile --target "$ROOT/target/tools/chdb" chdb-core >&2
}

# Builds a cargo subcommand into target/tools, unless it is on the PATH.
need_tool() {
  command -v "$1" >/dev/null && return
  echo "Installing $1 $2 into target/tools" >&2
  CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --locked --debug --root "$ROOT/target/tools" --version "$2" "$1"
}

# Sets SCRATCH to a folder that is removed on exit.
make_scratch() {
  SCRATCH=$(mktemp -d)
  trap 'rm -rf "$SCRATCH"' EXIT
}
