# The scripts that run a module of this checkout source this file. It needs bash.

root=$(dirname "$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")")
java=${JAVA_HOME:+$JAVA_HOME/bin/}java

fail() {
  echo "$1" >&2
  exit 1
}

# The class path holds absolute paths, so the checkout's place is part of the fingerprint.
fingerprint() {
  find "$root"/pom.xml "$root"/*/pom.xml "$root"/*/src/main -type f -exec cksum {} + | sort | cksum
}

# Prints the class path of the module $1, once it is built.
class_path() {
  echo "$root/$1/target/classes:$(<"$root/$1/target/run.classpath")"
}

is_built() {
  local stamp=$root/$1/target/run.built entries entry
  [[ -f $stamp && $(<"$stamp") == "$2" ]] || return 1
  IFS=: read -ra entries <<<"$(class_path "$1")"
  for entry in "${entries[@]}"; do
    [[ -e $entry ]] || return 1
  done
}

# Runs Maven, and keeps its output in the directory $1. The other arguments are Maven's.
run_maven() {
  local target=$1
  shift
  command -v mvn >/dev/null || fail "Millrace is built with Maven, but mvn is not on the PATH."
  echo "Building (the first time, Maven also downloads the libraries) ..." >&2
  mkdir -p "$target"
  rm -f "$target/run.built"
  if ! (cd "$root" && mvn --batch-mode --quiet "$@") </dev/null >"$target/build.log" 2>&1; then
    head -n 30 "$target/build.log" >&2
    fail "The build failed. Its whole output is in $target/build.log"
  fi
}

# Runs a build. Those that start together take turns, as their modules have others in common.
in_turn() {
  mkdir -p "$root/target"
  (
    if command -v flock >/dev/null; then flock 9; fi
    "$@"
  ) 9>"$root/target/run.lock"
}

build() {
  local target=$root/$1/target sources
  sources=$(fingerprint)
  if is_built "$1" "$sources"; then
    return
  fi
  run_maven "$target" --projects "$1" --also-make -DmainOnly \
    compile dependency:build-classpath -DincludeScope=runtime -Dmdep.outputFile=target/run.classpath
  echo "$sources" >"$target/run.built"
}

# Builds the module $1 if a source has changed, and replaces this process with a JVM on its class
# path. The other arguments are the JVM's.
launch() {
  local module=$1
  shift
  command -v "$java" >/dev/null || fail "Millrace needs JDK 17 or later, but $java was not found."
  in_turn build "$module"

  # In the C locale, Java cannot open a file whose name is not ASCII.
  case ${LC_ALL:-${LC_CTYPE:-${LANG:-C}}} in
    C | POSIX) export LC_ALL=C.UTF-8 ;;
  esac
  exec "$java" -cp "$(class_path "$module")${MILLRACE_CLASSPATH:+:$MILLRACE_CLASSPATH}" "$@"
}
