# shellcheck shell=bash
# A scratch world for a bats test. Use: load ../support/world

bats_require_minimum_version 1.5.0
ROOT=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)

setup() { make_world; }
teardown() { end_agents; }

# A scratch HOME and store, and in $REPO a repository with one commit on main.
make_world() {
  T=$(cd "$BATS_TEST_TMPDIR" && pwd -P)
  export HOME=$T/home PCC_HOME=$T/pcc GIT_CONFIG_NOSYSTEM=1 DOCKER_HOST=unix://$T/no-engine
  export PATH=$T/bin:$ROOT/tests/support/guards:$ROOT/.venv/bin:$PATH
  unset "${!XDG_@}" PARALLEL_CC_SESSION_ID "${!CLAUDE_@}" ZDOTDIR
  mkdir -p "$HOME" "$T/bin" "$T/pids"
  printf '%s\n' '[user]' 'name = Test Person' 'email = test@example.com' '[init]' \
    'defaultBranch = main' '[protocol "file"]' 'allow = always' '[maintenance]' 'auto = false' \
    >"$HOME/.gitconfig"
  make_repo "$T/repo"
}

make_repo() {
  REPO=$1
  git init -q "$REPO"
  cd "$REPO" || return
  commit README.md hello
}

# commit FILE TEXT [DIRECTORY]
commit() {
  local top=${3:-.}
  mkdir -p "$(dirname "$top/$1")"
  printf '%s\n' "$2" >"$top/$1"
  git -C "$top" add -- "$1"
  git -C "$top" commit -q -m "Write $1"
}

# start_agent NAME [FLAGS…]: a session whose agent only waits. The first gets the main checkout.
start_agent() {
  sleep 3600 >/dev/null 2>&1 3>&- &
  echo $! >"$T/pids/$1"
  disown
  records pcc-session start --pid "$!" --name "$@" >"$T/$1.json"
}

path_of() { jq -r .path "$T/$1.json"; }

kill_agent() {
  local pid
  pid=$(cat "$T/pids/$1")
  kill -9 "$pid"
  rm "$T/pids/$1"
  eventually is_gone "$pid"
}

is_gone() { [[ $(ps -o stat= -p "$1") != *[RSDTI]* ]]; }

end_agents() {
  cat "$T"/pids/* 2>/dev/null | xargs kill -9 2>/dev/null || true
}

# records COMMAND…: run it, and have what it prints checked against the schemas.
records() {
  local printed status=0
  printed=$("$@") || status=$?
  [ -z "$printed" ] || printf '%s\n' "$printed" | tee -a "${PCC_TEST_RECORDS:-/dev/null}"
  return "$status"
}

eventually() {
  local try
  for ((try = 0; try < 1200; try++)); do
    "$@" && return
    sleep 0.05
  done
  echo "never came true: $*" >&2
  return 1
}

# Skip on a user's machine, and fail in CI.
needs() {
  command -v "$1" >/dev/null && return
  [ -z "${CI:-}" ] || { echo "needs $1" >&2 && return 1; }
  skip "needs $1"
}

same() { [ "$1" = "$2" ] || { printf 'got:    %s\nwanted: %s\n' "$1" "$2" >&2 && return 1; }; }
has() { [[ $1 == *"$2"* ]] || { printf 'got:     %s\nwithout: %s\n' "$1" "$2" >&2 && return 1; }; }
lacks() { [[ $1 != *"$2"* ]] || { printf 'got:  %s\nwith: %s\n' "$1" "$2" >&2 && return 1; }; }
