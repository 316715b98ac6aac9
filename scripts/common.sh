# Sourced by the other scripts: strict mode, the repository's root, and installing what is missing.
# They must run under bash 3.2, which macOS has. It has no `declare -A`, takes an empty array for an
# unset one, and does not stop at a failing `[[ ]]` or `( )`.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
ROOT=$PWD
PATH=$PATH:$ROOT/target/tools/bin:$ROOT/target/tools/conda/bin
# The latest release, beside which this code must run during an upgrade.
RELEASE=dcccd0b
# The version of every package.
VERSION=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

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

# What the workspace needs to compile.
need_build_packages() {
  need_packages build-essential pkg-config libmariadb-dev libpq-dev python3
}

# The servers and tools that the tests start.
need_test_packages() {
  need_build_packages
  need_packages openssl tzdata faketime iproute2 redis-server postgresql pgbouncer mariadb-server galera-4 rsync libnss-wrapper \
    etcd-server etcd-client zookeeper libslf4j-java nginx-light haproxy default-jdk-headless sqlite3 curl \
    python3-jsonschema python3-psycopg2 python3-sqlalchemy python3-pip python3-venv strace qemu-user
  command -v node >/dev/null || need_packages nodejs
}

# A linker and an emulator for ARM; Node and a C library for WebAssembly.
need_platform_packages() {
  need_packages build-essential wasi-libc
  [[ $(uname -m) != x86_64 ]] || need_packages qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
  command -v node >/dev/null || need_packages nodejs
}

# Usage: fill_once FOLDER COMMAND... Runs the command, which fills the folder, unless the same command
# has done so before. A folder that is half full, or was filled by another command, is replaced.
fill_once() {
  local folder=$1
  shift
  [[ $(cat "$folder.complete" 2>/dev/null) == "$*" && -d $folder ]] && return
  rm -rf "$folder" "$folder.complete"
  mkdir -p "$(dirname "$folder")"
  echo "Making ${folder#"$ROOT"/}" >&2
  "$@" >&2 || { rm -rf "$folder"; return 1; }
  echo "$*" >"$folder.complete"
}

# Usage: from_conda NAME PACKAGE... Installs packages of conda-forge into target/tools/NAME.
from_conda() {
  local folder=$ROOT/target/tools/$1
  shift
  if ! command -v micromamba >/dev/null; then
    echo "Install micromamba, which is needed to get: $*" >&2
    return 1
  fi
  fill_once "$folder" micromamba create --quiet -y -p "$folder" -c conda-forge "$@"
}

# ClickHouse's engine, as its makers publish it for Python. Debian's ClickHouse is too old.
need_chdb() {
  local folder=$ROOT/target/tools/chdb
  fill_once "$folder" /usr/bin/python3 -m pip install --quiet --no-deps --no-compile --target "$folder" chdb-core==26.11.1
}

version_of_tool() {
  case $1 in
    cargo-deny) echo 0.19.0 ;;
    cargo-fuzz) echo 0.13.2 ;;
    cargo-mutants) echo 27.1.0 ;;
    *) return 1 ;;
  esac
}

# Puts each named cargo subcommand into target/tools, unless it is on the PATH.
need_tools() {
  local tool version
  for tool in "$@"; do
    command -v "$tool" >/dev/null && continue
    version=$(version_of_tool "$tool")
    echo "Installing $tool $version into target/tools" >&2
    # conda-forge has this one ready built, which saves minutes.
    if [[ $tool == cargo-deny ]] && command -v micromamba >/dev/null && from_conda conda "$tool=$version"; then
      continue
    fi
    # Not optimized, whatever its manifest says: that would take far longer than it saves.
    cargo install --quiet --locked --debug --config profile.dev.debug=false --config 'profile.dev.package."*".opt-level=0' \
      --root "$ROOT/target/tools" --version "$version" "$tool"
  done
}

# The project's files with names like $1, each followed by a null byte.
files_named() {
  find . \( -name target -o -name node_modules -o -name '.?*' \) -prune -o -name "$1" -print0
}

# The features of the manifest $1, one a line.
features_of() {
  sed -n '/^\[features\]/,/^\[dep/s/^\([a-z0-9_-]*\) = .*/\1/p' "$1"
}

# Usage: together COMMAND... Runs each text as a command, all at once, and fails if one does.
# The output of the first is shown at once, and that of the others when it has ended.
together() {
  local first=$1 command logs=() jobs=() index status=0
  shift
  for command in "$@"; do
    logs+=("$(mktemp)")
    bash -euo pipefail -c "$command" >"${logs[${#jobs[@]}]}" 2>&1 </dev/null &
    jobs+=($!)
  done
  bash -euo pipefail -c "$first" || { echo "Failed: $first" >&2 && status=1; }
  for index in "${!jobs[@]}"; do
    wait "${jobs[index]}" || { echo "Failed: ${*:index+1:1}" >>"${logs[index]}" && status=1; }
    cat "${logs[index]}"
    rm "${logs[index]}"
  done
  return $status
}

# Sets SCRATCH to a folder that is removed on exit.
make_scratch() {
  SCRATCH=$(mktemp -d)
  trap 'rm -rf "$SCRATCH"' EXIT
}
