load ../support/world

app() { printf 'import os\n%b\n\ndef f():\n    x()\n    return %s' "$1" "$2"; }

# diverge OURS THEIRS: each side adds an import, and has f return its own value.
diverge() {
  FILE="src/café b.py"
  commit "$FILE" "$(app '' 1)"
  git switch -qc other
  commit "$FILE" "$(app 'import sys\n' "$2")"
  git commit -q --amend -m "Their work"
  git switch -q main
  commit "$FILE" "$(app 'import re\n' "$1")"
  git commit -q --amend -m "Our work"
}

stop_in_merge() {
  diverge "$@"
  run -1 git merge other
  cp "$FILE" "$T/conflicted"
}

@test "what cannot be settled comes with all three texts and the commits' subjects" {
  stop_in_merge 2 3
  run -1 records pcc-merge suggest
  same "$(jq -sc '.[0] | [.strategy, .preview, .confidence > 0]' <<<"$output")" \
    '["imports","import re\nimport sys\n",true]'
  same "$(jq -sc '.[1] | [.symbol, .base, .ours, .theirs, .ours_subjects, .theirs_subjects]' <<<"$output")" \
    '["f","    return 1\n","    return 2\n","    return 3\n",["Our work"],["Their work"]]'
  cmp "$FILE" "$T/conflicted"
}

@test "in a rebase, theirs is the commit being replayed" {
  diverge 2 3
  run -1 git rebase other
  run -1 pcc-merge suggest --table
  has "$output" $'ours (Their work):\n        return 3'
  has "$output" $'theirs (Our work):\n        return 2'
}

@test "--apply twice is undone by one --undo, also from a subfolder and once staged" {
  stop_in_merge 1 1
  local stages
  stages=$(git ls-files -u)
  records pcc-merge -C src suggest --apply "café b.py"
  git diff --name-only --diff-filter=U | records pcc-merge suggest --apply -
  same "$(cat "$FILE")" "$(app 'import re\nimport sys\n' 1)"
  git add "$FILE"
  records pcc-merge suggest --undo
  cmp "$FILE" "$T/conflicted"
  same "$(git ls-files -u)" "$stages"
  run -1 pcc-merge suggest --undo "$FILE"
  has "$output" "nothing to undo"
}

@test "hand edits made before --apply, and after it, are saved" {
  stop_in_merge 2 3
  echo '# before' >>"$FILE"
  run -1 pcc-merge suggest --apply "$FILE"
  echo '# after' >>"$FILE"
  run -0 pcc-merge suggest --undo "$FILE"
  same "$(tail -1 "$FILE")" '# before'
  local ref
  ref=$(git for-each-ref --format='%(refname)' refs/pcc/saved | tail -1)
  has "$output" "$ref"
  same "$(git show "$ref:$FILE" | tail -1)" '# after'
}

@test "a file that was settled by hand is not overwritten" {
  stop_in_merge 1 1
  echo 'mine = 1' >"$FILE"
  run -1 pcc-merge suggest --apply
  has "$output" "no conflict markers left"
  same "$(cat "$FILE")" 'mine = 1'
}

@test "once the merge is given up, there is nothing to undo" {
  stop_in_merge 1 1
  pcc-merge suggest --apply
  git merge --abort
  run -1 pcc-merge suggest --undo "$FILE"
  same "$(git status --porcelain)" ""
}

@test "a file that one side deleted is explained, and one bad name does not stop the rest" {
  commit a.py 'a = 1'
  git switch -qc other
  git rm -q a.py
  git commit -qm Drop
  git switch -q main
  commit a.py 'a = 2'
  run -1 git merge other
  run -2 --separate-stderr records pcc-merge suggest --apply README.md a.py
  same "$(jq -c '[.kind, .applied, .theirs_subjects]' <<<"$output")" '["modify_delete",false,["Drop"]]'
  same "$(cat a.py)" 'a = 2'
}

@test "a checkout with CRLF line ends keeps them" {
  git config core.autocrlf true
  stop_in_merge 1 1
  pcc-merge suggest --apply
  same "$(head -3 "$FILE")" $'import os\r\nimport re\r\nimport sys\r'
}
