#!/usr/bin/env bash
# What a dependency on nivis costs a program that prints one ID. Prints a Markdown table.
source "$(dirname "$0")/../scripts/common.sh"
make_scratch
unset CARGO_TARGET_DIR
TIMEFORMAT='%U %S'

# Usage: measure NAME EXPRESSION CARGO_ADD_ARGUMENTS... The first call is the program to compare with.
measure() {
  local name=$1 expression=$2 crates seconds bytes
  shift 2
  rm -rf "$SCRATCH/program"
  cargo new --quiet --vcs none "$SCRATCH/program"
  cd "$SCRATCH/program"
  echo "fn main() { println!(\"{}\", $expression); }" >src/main.rs
  ((!$#)) || cargo add --quiet "$@"
  cargo fetch --quiet
  crates=$(cargo tree --edges no-dev --prefix none | cut -d' ' -f1,2 | sort -u | wc -l)
  seconds=$({ time cargo build --quiet --release --config profile.release.strip=true; } 2>&1 | awk 'END { printf "%.1f", $1 + $2 }')
  bytes=$(wc -c <target/release/program)
  echo "| $name | $((crates - 1)) | $seconds | $(((bytes - ${empty:=$bytes}) / 1000)) KB |"
  cd "$ROOT"
}

echo '| Dependency | Crates | Clean release build, CPU seconds | Added to a stripped program |'
echo '|---|---|---|---|'
measure none 'std::process::id()'
measure 'nivis, the core' 'nivis::Generator::without_store(7).unwrap().next_id().unwrap()' --path "$ROOT" --no-default-features
measure 'nivis, the default' 'nivis::Generator::open("local").unwrap().next_id().unwrap()' --path "$ROOT"
measure 'ferroid 3.1.1' 'ferroid::generator::AtomicSnowflakeGenerator::<ferroid::id::SnowflakeTwitterId, _>::new(
  7, ferroid::time::CachedClock::default()).next_id(|_| ()).to_raw()' ferroid@=3.1.1 --features std,alloc,snowflake,atomic
