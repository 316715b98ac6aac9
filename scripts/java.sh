# Sourced by the scripts for Java, after common.sh.

need_maven() {
  need_packages default-jdk-headless
  command -v mvn >/dev/null || need_packages maven
}

# Runs Maven in the folder java, or in $JAVA_PROJECT.
maven() {
  mvn --batch-mode --no-transfer-progress -f "${JAVA_PROJECT:-$ROOT/java}/pom.xml" "$@"
}

# The servers, the crate's programs and fresh traces of its protocol, which the tests need.
# If NIVIS_TRACES is set, an earlier script has done this.
prepare_java_tests() {
  [[ -z ${NIVIS_TRACES:-} ]] || return 0
  need_maven
  need_build_packages
  need_packages faketime postgresql mariadb-server util-linux
  export NIVIS_TRACES=$ROOT/target/traces
  rm -rf "$NIVIS_TRACES"
  # A test build, so that all of it is shared with scripts/test. It builds the programs too.
  cargo test --quiet --locked --workspace --all-features --lib --test cli --test ring -- --ignored --exact \
    lease::simulation::traces::write_traces
}
