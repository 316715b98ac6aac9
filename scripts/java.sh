# Sourced by the scripts for Java, after common.sh.

need_maven() {
  need_packages default-jdk-headless
  command -v mvn >/dev/null || need_packages maven
}

# Runs Maven in the folder java, or in $JAVA_PROJECT. Its own JVM is set to start quickly.
maven() {
  MAVEN_OPTS="${MAVEN_OPTS:-} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC" \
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
  cargo test --quiet --locked --lib -- --ignored --exact lease::simulation::traces::write_traces
  # This builds the programs `nivis` and `holder` in the same way as scripts/test.
  cargo test --quiet --locked --workspace --all-features --no-run --test cli --test ring
}
