load ../support/world

in_workspace() { pcc-session run --worktree --name "$1" -- sh -c "$2"; }
add() { echo "echo $1 >$1 && git add $1 && git commit -qm $1"; }
collect_garbage() { git reflog expire --expire=now --all && git gc -q --prune=now; }

@test "commits that only the reflog knows are saved, and come back with it" {
  run in_workspace w "$(add reset) && git reset -q --hard HEAD~ &&
    git switch -q --detach && $(add detached) && git switch -q w"
  has "$output" "commits that are on no branch"
  pcc-session cleanup --older-than 0
  collect_garbage
  cd "$(pcc-session restore w --field path)"
  same "$(git log -g --format=%s | sort -u | xargs)" "Write README.md detached reset"
}

@test "the earlier version of an amended commit is kept for the retention" {
  in_workspace w "$(add one) && git rev-parse HEAD >'$T/draft' && git commit -q --amend -m Final"
  git merge -q w
  pcc-session cleanup
  collect_garbage
  same "$(git log -1 --format=%s "$(cat "$T/draft")")" one
  pcc-session cleanup --older-than 0
  same "$(git for-each-ref refs/pcc)" ""
}

@test "a workspace is never its own target" {
  git update-ref refs/remotes/origin/feature HEAD
  run -125 pcc-session run --name feature --base origin/feature -- true
  has "$output" "the branch that it will land on"
  pcc-session run --name w --base origin/feature -- sh -c "$(add one)"
  run -2 pcc-session rename w feature
  pcc-session discard w
  run -2 pcc-session restore w --name feature
  same "$(git branch --format='%(refname:short)')" main
  run -125 pcc-session run --target nowhere -- true
}

@test "what a clean filter hides from git can be got back" {
  git config filter.strip.clean 'grep -v ^output'
  commit .gitattributes '*.nb filter=strip'
  commit untouched.nb code
  in_workspace w 'printf "code\noutput 42\n" >a.nb && git add a.nb && git commit -qm Notebook'
  git merge -q w
  same "$(pcc-session cleanup --field state)" landed
  same "$(ls "$PCC_HOME"/trash/*/*/files)" a.nb
  same "$(tail -1 "$(pcc-session restore w --field path)/a.nb")" "output 42"
}

@test "what is staged beside a conflict is saved" {
  in_workspace w 'echo theirs >README.md && git commit -qam Theirs'
  commit README.md ours
  cd "$REPO-worktrees/w"
  run ! git merge main
  echo staged >file && git add file && echo later >file
  cd "$REPO"
  pcc-session discard w
  collect_garbage
  same "$(git -C "$(pcc-session restore w --field path)" show :file)" staged
}

@test "a split index, a sparse checkout and a tag of the same name come back" {
  commit far/away x
  git tag w HEAD~
  in_workspace w "git sparse-checkout set near && git update-index --split-index && $(add one) &&
    echo staged >one && git add one && echo later >one"
  pcc-session discard w
  cd "$(pcc-session restore w --field path)"
  same "$(git symbolic-ref HEAD) $(git show :one) $(cat one)" "refs/heads/w staged later"
  same "$(git status --porcelain)" "MM one"
  [ ! -e far ]
}

@test "a commit that only a submodule's reflog knows can be got back" {
  make_repo "$T/library"
  cd "$T/repo" && REPO=$PWD
  git submodule -q add "$T/library" lib && git commit -qm "Add lib"
  in_workspace w "(cd lib && $(add one)) && git submodule -q update"
  has "$(git -C "$(pcc-session restore w --field path)/lib" reflog)" "commit: one"
}

@test "a hidden edit shows as dirty, and a deleted target gives way to the default branch" {
  git branch feature
  pcc-session run --name w --base feature -- \
    sh -c "$(add one) && git update-index --assume-unchanged one && echo x >one"
  git branch -q -D feature
  same "$(records pcc-session workspaces | jq -c '[.ahead, .behind, .dirty]')" '[1,0,true]'
}

@test "what an agent writes while the template is run again is not taken for the template's" {
  pcc-session create w
  PCC_WORKTREE_POST_CREATE="pcc-session run -- sh -c 'echo work >file'" pcc-session setup w
  run -1 pcc-session cleanup w
  same "$(cat "$REPO-worktrees/w/file")" work
}

@test "land's scratch workspace is not shown as work, and its name is reserved" {
  run -125 pcc-session run --worktree --name pcc-land -- true
  run -2 pcc-session create pcc-land
  has "$output" reserved
  pcc-session create --scratch pcc-land
  same "$(pcc-session workspaces)" ""
  has "$(parallel-cc status --table)" "nothing is running or parked"
  same "$(records pcc-session workspaces --all | jq -r .reason)" scratch
  id=$(pcc-session create w --field id)
  same "$(pcc-session workspaces "$id" --field name) $(pcc-session workspaces pcc-land --field name)" "w pcc-land"
}

@test "of a virtualenv only its own parts are dropped" {
  in_workspace w 'mkdir -p lab/lib lab/src/clone && cd lab && echo "*" >.gitignore &&
    touch pyvenv.cfg lib/package.py script.py src/clone/fix.py && git init -q src/clone'
  cd "$(pcc-session restore w --field path)"
  same "$(echo lab/* lab/src/clone/*)" "lab/script.py lab/src lab/src/clone/fix.py"
}

@test "a branch that the agent renamed stays as it is through rename, discard and restore" {
  in_workspace w "git branch -m feature/login && $(add one)"
  pcc-session rename w login
  pcc-session discard login
  same "$(pcc-session restore login --field branch)" feature/login
  same "$(git branch --format='%(refname:short)' | xargs)" "feature/login main"
}

@test "a folder whose git directory is lost is left alone, with a way out that works" {
  in_workspace w "$(add one) && echo x >loose"
  rm -r .git/worktrees/w
  run -1 pcc-session discard w
  run -125 pcc-session resume w -- true
  has "$output" "move the folder away"
  mv "$REPO-worktrees/w" "$T/aside"
  same "$(cat "$(pcc-session restore w --field path)/one" "$T/aside/loose" | xargs)" "one x"
}
