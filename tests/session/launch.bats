load ../support/world

# in_workspace NAME SCRIPT: a session in a workspace of its own, whose agent is SCRIPT.
in_workspace() { pcc-session run --worktree --name "$1" -- sh -c "$2"; }
nothing_was_made() {
  same "$(git for-each-ref --format='%(refname)' refs/heads)" refs/heads/main
  same "$(ls -A "$REPO-worktrees" 2>/dev/null)" ""
  same "$(git worktree list | wc -l | tr -d ' ')" 1
}

@test "the first launch stays in the checkout and says nothing" {
  run --separate-stderr pcc-session run -- sh -c 'pwd; echo "$PARALLEL_CC_SESSION_ID"'
  same "${lines[0]}" "$REPO"
  same "$stderr" ""
  same "$(records pcc-session list --all | jq -r '[.id, .status] | join(" ")')" "${lines[1]} ended"
}

@test "a second launch gets a worktree, a branch and ports of its own" {
  start_agent first
  run --separate-stderr pcc-session run --name second -- sh -c 'pwd; git branch --show-current; echo $PCC_PORT'
  same "${lines[0]} ${lines[1]}" "$REPO-worktrees/second second"
  [ "${lines[2]}" -ge "$(($(jq .port "$T/first.json") + 10))" ]
  same "$stderr" "pcc-session: second works in $REPO-worktrees/second, to land on main."
  nothing_was_made
}

@test "the one line says when uncommitted changes stay behind" {
  echo edited >README.md
  run --separate-stderr in_workspace w 'cat README.md'
  same "$output" hello
  same "${#stderr_lines[@]}" 1
  has "$stderr" "uncommitted changes did not come along"
}

@test "arguments, stdin and the exit status are the agent's" {
  run -7 pcc-session run sh -c 'printf "<%s>" "$@" "$(cat)"; exit 7' sh '' 'a b' -- --json '$(x)' <<<piped
  same "$output" '<><a b><--><--json><$(x)><piped>'
}

@test "our own failures are 125 to 127, and change nothing" {
  run -127 pcc-session run --worktree -- no-such-agent
  run -126 pcc-session run --worktree -- ./README.md
  run -125 pcc-session run --no-such-flag -- true
  for bad in '' a/b ../x -x 'a b' x.lock all main "$(printf 'x%.0s' {1..99})"; do
    run -125 pcc-session run --worktree --name="$bad" -- true
    same "${#lines[@]}" 1
  done
  run -125 pcc-session run --base nowhere -- true
  run -125 pcc-session run --worktree --target nowhere -- true
  PCC_WORKTREE_SPARES=many run -125 pcc-session run -- true
  has "$output" "worktree.spares must be a whole number"
  PCC_WORKTREE_COPY_FILES=../secret run -125 pcc-session run --worktree -- true
  PCC_WORKTREE_ROOT=$REPO/README.md/x run -125 pcc-session run --worktree -- true
  has "$output" "worktree.root"
  nothing_was_made
  same "$(pcc-session list --all; pcc-session workspaces --all)" ""
}

@test "outside a repository it just runs the command" {
  cd "$HOME"
  run pcc-session run -- sh -c 'echo "[$PARALLEL_CC_SESSION_ID]"'
  same "$output" "[]"
  [ ! -e "$PCC_HOME" ]
}

@test "--here shares the checkout, and says so" {
  start_agent first
  run pcc-session run --here --name second -- pwd
  same "$output" "pcc-session: second shares this checkout with first."$'\n'"$REPO"
}

@test "worktree.always and worktree.root move even the first session" {
  echo '{"worktree": {"always": true}}' >.parallel-cc.json
  PCC_WORKTREE_ROOT=.trees start_agent first
  same "$(path_of first)" "$REPO/.trees/first"
  same "$(git status --porcelain)" "?? .parallel-cc.json"
}

@test "a launch from a subfolder starts in that subfolder" {
  commit sub/dir/file x
  start_agent first
  cd sub/dir
  same "$(pcc-session run --name w -- pwd)" "$REPO-worktrees/w/sub/dir"
}

@test "a launch from an occupied workspace starts from, and lands on, that one's target" {
  git switch -qc feature
  start_agent first --worktree
  commit own x "$(path_of first)"
  commit newer y
  cd "$(path_of first)"
  start_agent second
  same "$(path_of second)" "$REPO-worktrees/second"
  same "$(records pcc-session workspaces | jq -r 'select(.name == "second") | [.target, .base] | join(" ")')" \
    "feature $(git rev-parse feature)"
}

@test "a launch in a parked workspace takes it up" {
  in_workspace auth 'echo x >file'
  cd "$REPO-worktrees/auth"
  same "$(pcc-session run -- pcc-session show --field name 2>/dev/null)" auth
}

@test "the target is --target, the setting, the base's branch, or the default branch" {
  git branch -m staging
  git branch release
  same "$(pcc-session create --target release --field target)" release
  same "$(PCC_WORKTREE_TARGET=release pcc-session create --field target)" release
  same "$(pcc-session create --base release --field target)" release
  git switch -q --detach
  run -2 pcc-session create
  has "$output" "cannot tell which branch is the default"
  git branch -qD release
  same "$(pcc-session create --field target)" staging
  git update-ref refs/remotes/origin/develop HEAD
  git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/develop
  same "$(pcc-session create --field target)" develop
  same "$(PCC_DEFAULT_BRANCH=staging pcc-session create --field target)" staging
}

@test "a repository entered through a symlink has the same sessions" {
  start_agent first
  ln -s "$REPO" "$T/link"
  cd "$T/link"
  same "$(pcc-session list --field name)" first
  same "$(pcc-session run --name w -- pwd)" "$REPO-worktrees/w"
}

@test "with no commit, the second launch is refused and told why" {
  git init -q "$T/empty"
  cd "$T/empty"
  start_agent first
  run -125 pcc-session run -- touch shared
  has "$output" "needs a first commit"
  [ ! -e shared ]
}

@test "a launch works while .git/config is locked, and leaves the lock alone" {
  git update-ref refs/remotes/origin/main HEAD
  git config branch.autoSetupMerge always
  touch .git/config.lock
  pcc-session run --base origin/main -- true
  nothing_was_made
  [ -e .git/config.lock ]
}

@test "hooks in an ignored folder get a warning, and tracked post-checkout hooks run" {
  commit .gitignore .h
  mkdir .h
  git config core.hooksPath .h
  run in_workspace w true
  has "$output" "hooks will not run"
  same "$(git config core.hooksPath)" .h
  git config --unset core.hooksPath
  printf '#!/bin/sh\necho "$PWD $3" >"%s/checked-out"\nexit 1\n' "$T" >.git/hooks/post-checkout
  chmod +x .git/hooks/post-checkout
  run -125 in_workspace w true
  same "$(cat "$T/checked-out")" "$REPO-worktrees/w 1"
  has "$output" "post-checkout"
  nothing_was_made
}

@test "a launch from a git hook does not drag GIT_DIR into the workspace" {
  GIT_DIR=$REPO/.git GIT_INDEX_FILE=$REPO/.git/index run --separate-stderr in_workspace w 'git branch --show-current'
  same "$output" w
}

@test "bare repositories and separate git directories work" {
  git clone -q --bare "$REPO" "$T/bare.git"
  same "$(pcc-session run -C "$T/bare.git" --name w -- cat README.md)" hello
  git clone -q --separate-git-dir "$T/apart" "$REPO" "$T/tree"
  pcc-session create -C "$T/tree" w
  same "$(pcc-session workspaces -C "$T/tree-worktrees/w" --field repo)" "$T/tree"
}

@test "every verb works with quotes, spaces and accents in the paths" {
  make_repo "$T/it's my repo"
  commit 'café b.txt' one
  in_workspace w 'echo two >>"café b.txt"'
  same "$(records pcc-session diff w | jq -r .path)" 'café b.txt'
  pcc-session rename w été
  pcc-session discard été | pcc-session restore -C / -
  same "$(pcc-session resume été -- tail -1 'café b.txt')" two
  pcc-session cleanup
  same "$(records pcc-session stats | jq -r '[.repo, .sessions, .worktrees_made] | join(",")')" "$REPO,2,1"
}

@test "durations do not depend on the time zone" {
  TZ=Asia/Tokyo start_agent first
  [ "$(TZ=America/Lima pcc-session list --field duration_seconds)" -lt 600 ]
  [[ $(TZ=Asia/Tokyo pcc-session list --table) =~ [0-9]+[sm]\ ago ]]
  [ $(($(date +%s) - $(jq '.started_at | fromdate' "$T/first.json"))) -lt 600 ]
}
