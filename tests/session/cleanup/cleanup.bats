load ../../support/world

in_workspace() { pcc-session run --worktree --name "$1" -- sh -c "$2"; }
state_of() { records pcc-session workspaces --all | jq -r --arg n "$1" 'select(.name == $n) | .state'; }
add() { echo "echo $1 >$1 && git add $1 && git commit -qm $1"; }

@test "the name of a session that had no workspace says where its work is" {
  pcc-session run --name desk -- true
  run -2 pcc-merge land desk --no-test
  has "$output" "That session was given none: its work is in $(pwd -P)."
}

@test "an agent that pcc knows is resumed without its command" {
  printf '#!/bin/sh\ntouch made\n' >"$BATS_TEST_TMPDIR/gemini"
  chmod +x "$BATS_TEST_TMPDIR/gemini"
  run pcc-session run --worktree --name docs -- "$BATS_TEST_TMPDIR/gemini"
  has "$output" "pcc session resume docs\`,"
}

@test "a commit survives a resume that adds nothing" {
  run in_workspace auth "$(add one)"
  has "$output" "parked auth with 1 commit not in main"
  has "$output" "pcc session resume auth -- COMMAND"
  pcc-session resume auth -- true
  pcc-session cleanup
  same "$(git show auth:one)" one
  same "$(records pcc-session workspaces | jq -c '[.state, .ahead, .behind, .dirty]')" '["parked",1,0,false]'
  run -1 pcc-session cleanup auth
}

@test "work that git is set to hide still counts" {
  git config --global status.showUntrackedFiles no
  in_workspace untracked 'echo x >new'
  in_workspace assumed 'git update-index --assume-unchanged README.md && echo x >README.md'
  in_workspace unreadable 'echo junk >"$(git rev-parse --git-dir)/index"'
  in_workspace left "$(add one) && git switch -q --detach main"
  in_workspace switched "git switch -qc other && $(add two)"
  pcc-session cleanup
  same "$(pcc-session workspaces --field state | sort | uniq -c | tr -d ' ')" 5parked
  pcc-session discard assumed | pcc-session restore -
  same "$(cat "$REPO-worktrees/assumed/README.md")" x
}

@test "an ignored file can be got back after clean-up, and never enters git" {
  commit .gitignore $'local.db\nnode_modules'
  run in_workspace w 'echo rows >local.db; mkdir node_modules; echo x >node_modules/x'
  has "$output" "brings back its 1 ignored file"
  [ ! -e "$REPO-worktrees/w" ]
  run ! git cat-file -e "$(echo rows | git hash-object --stdin)"
  pcc-session cleanup --older-than 0
  pcc-session restore w
  same "$(cat "$REPO-worktrees/w/local.db")" rows
  [ ! -e "$REPO-worktrees/w/node_modules" ]
}

@test "a squashed workspace is reclaimed, unless it has a commit more" {
  in_workspace whole "$(add a) && $(add b)"
  in_workspace more "$(add c) && $(add d)"
  tip=$(git rev-parse whole)
  for branch in whole more; do git merge -q --squash $branch && git commit -qm "Squash $branch"; done
  commit e e "$REPO-worktrees/more"
  same "$(pcc-session cleanup --dry-run --field name)" whole
  [ -d "$REPO-worktrees/whole" ]
  same "$(records pcc-session cleanup | jq -r '[.name, .state, .tip] | join(" ")')" "whole landed $tip"
  same "$(git branch --format='%(refname:short)' | xargs)" "main more"
}

@test "a clean submodule goes; a dirty one, or one with an unpushed commit, is kept" {
  make_repo "$T/library"
  cd "$T/repo" && REPO=$PWD
  git submodule -q add "$T/library" lib && git commit -qm "Add lib"
  same "$(in_workspace clean 'cat lib/README.md')" hello
  in_workspace dirty 'echo x >lib/new'
  in_workspace unpushed "cd lib && git switch -qc side && $(add one) && git switch -q --detach HEAD~"
  pcc-session cleanup
  same "$(state_of clean) $(state_of dirty) $(state_of unpushed)" "discarded parked parked"
  pcc-session discard unpushed
  mkdir "$REPO-worktrees/unpushed"
  path=$(pcc-session restore unpushed --name again --field path)
  same "$(git -C "$path/lib" show side:one)" one
  same "$(git -C "$path" status --porcelain)" ""
}

@test "a live session, a lock or a worktree inside keeps a workspace, even from discard" {
  start_agent live --worktree
  git worktree lock "$(pcc-session create locked --field path)"
  git worktree add -q --detach "$(pcc-session create outer --field path)/inner"
  run -1 pcc-session discard live locked outer
  has "${lines[0]}" "pcc stop live"
  has "${lines[1]}" "git worktree unlock"
  has "${lines[2]}" "outer/inner"
}

@test "cleanup ends dead sessions and leaves alone what pcc did not make, or made to keep" {
  start_agent dead --worktree
  start_agent alive --worktree
  pcc-session create kept
  git worktree add -q "$T/theirs" && mv "$T/theirs" "$T/moved"
  kill_agent dead
  same "$(pcc-session list --field status | xargs)" "dead idle"
  same "$(pcc-session cleanup --field name)" dead
  same "$(pcc-session list --field name)" alive
  [ -d .git/worktrees/theirs ]
  same "$(pcc-session cleanup - </dev/null)" ""
  same "$(pcc-session cleanup kept --field state)" discarded
}

@test "a session on another host is never cleaned" {
  start_agent far --worktree
  kill_agent far
  python -c 'import sqlite3, sys
with sqlite3.connect(sys.argv[1]) as db: db.execute("UPDATE sessions SET process = ? || process", ["other-"])' "$PCC_HOME/state.db"
  pcc-session cleanup
  same "$(records pcc-session list | jq -c '[.alive, .status]')" '[null,"unknown"]'
  [ -d "$(path_of far)" ]
}

@test "a workspace that was moved is followed, and one deleted by hand comes back from git" {
  in_workspace moved "$(add one)"
  in_workspace deleted "$(add two) && echo staged >three && git add three"
  git worktree move "$REPO-worktrees/moved" "$T/elsewhere"
  rm -r "$REPO-worktrees/deleted"
  pcc-session cleanup
  same "$(pcc-session resume moved -- pwd)" "$T/elsewhere"
  same "$(pcc-session resume deleted -- sh -c 'cat two three; git status --porcelain' | xargs)" "two staged A three"
}

@test "a rebase that stopped on a conflict can be finished after discard and restore" {
  in_workspace w 'echo theirs >README.md && git commit -qam Theirs'
  commit README.md ours
  run ! git -C "$REPO-worktrees/w" rebase main
  pcc-session discard w
  git reflog expire --expire=now --all && git gc -q --prune=now
  cd "$(pcc-session restore w --field path)"
  same "$(git status --porcelain)" "UU README.md"
  echo both >README.md && git add README.md
  GIT_EDITOR=true git rebase --continue
  same "$(git branch --show-current) $(git log --format=%s -2 | xargs)" "w Theirs Write README.md"
}

@test "work that never landed expires only by a purge" {
  in_workspace empty true
  in_workspace spike "$(add one)"
  pcc-session discard spike
  pcc-session cleanup --purge
  pcc-session cleanup --older-than 0
  same "$(pcc-session workspaces --all --field name)" spike
  same "$(pcc-session events)" ""
  same "$(pcc-session diff spike --field path)" one
  same "$(records pcc-session cleanup --purge --older-than 0 | jq -r .reason)" purged
  same "$(git for-each-ref refs/pcc; ls -A "$PCC_HOME/trash")" ""
  run -2 pcc-session restore spike
}

@test "a name can be used again, and the old work restored under another" {
  in_workspace auth 'echo old >file'
  pcc-session discard auth
  in_workspace auth 'echo new >file'
  run -2 pcc-session restore auth
  has "$output" "--name"
  same "$(cat "$(pcc-session restore auth --name older --field path)/file" "$REPO-worktrees/auth/file" | xargs)" "old new"
}

@test "rename moves the session and the branch, and not the folder" {
  start_agent old --worktree
  run -2 pcc-session rename old main
  pcc-session rename old new
  same "$(records pcc-session show new | jq -r '[.branch, .path] | join(" ")')" "new $REPO-worktrees/old"
  start_agent first
  same "$(pcc-session rename first lead --field name)" lead
  same "$(pcc-session create old --field path)" "$REPO-worktrees/old-2"
}

@test "diff shows commits and uncommitted work, and not what the target gained" {
  in_workspace w "$(add one) && echo two >two && rm README.md && printf '\\0\\1' >binary"
  commit unrelated x
  same "$(records pcc-session diff w --stat | jq -r '.status + ":" + .path' | xargs)" \
    "deleted:README.md added:binary added:one added:two"
  pcc-session diff w --field patch | git apply
  cmp binary "$REPO-worktrees/w/binary"
  same "$(git -C "$REPO-worktrees/w" diff --cached)" ""
}

@test "stop ends a launched agent, and leaves a process that was only entered" {
  pcc-session run --worktree --name launched -- sleep 600 3>&- &
  launcher=$!
  start_agent entered --worktree
  eventually sh -c 'ps -o args= -p "$(pcc-session show launched --field pid)" | grep -q ^sleep'
  same "$(records pcc-session stop launched entered | jq -r .status | xargs)" "ended ended"
  wait "$launcher" || same $? 143
  kill -0 "$(cat "$T/pids/entered")"
  same "$(pcc-session workspaces)" ""
}
