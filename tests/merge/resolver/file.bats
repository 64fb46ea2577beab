load ../../support/world

versions() {
  printf '%b' "$1" >base
  printf '%b' "$2" >ours
  printf '%b' "$3" >theirs
}

@test "the result is left in OURS, with or without a repository" {
  cd "$T"
  versions 'import os\n' 'import os\nimport sys\n' 'import os\nimport re\n'
  run -0 --separate-stderr records pcc-merge file base ours theirs --path app.py
  same "$(cat ours)" $'import os\nimport re\nimport sys'
  same "$(jq -r .strategy <<<"$output")" imports
  same "$(cat theirs)" $'import os\nimport re'
}

@test "only what remains has markers, and the status is 1" {
  local middle='\n\ndef f():\n    pass\n\n\n'
  versions "import os\n${middle}V = 1\n" "import os\nimport re\n${middle}V = 2\n" \
    "import os\nimport sys\n${middle}V = 3\n"
  run -1 --separate-stderr records pcc-merge file base ours theirs --path app.py --marker-size 9
  same "$(head -3 ours)" $'import os\nimport re\nimport sys'
  same "$(tail -5 ours)" $'<<<<<<<<< ours\nV = 2\n=========\nV = 3\n>>>>>>>>> theirs'
  same "$(jq -sc 'map([.resolvable, .line])' <<<"$output")" '[[true,2],[false,10]]'
}

@test "a binary file stays ours" {
  versions 'a\0' 'b\0' 'c\0'
  run -1 records pcc-merge file base ours theirs --path a.json
  same "$(jq -r .kind <<<"$output")" binary
  printf 'b\0' | cmp - ours
}

@test "a missing version is a usage error that changes nothing" {
  versions 'a\n' 'b\n' 'c\n'
  run -2 pcc-merge file base ours nowhere --path a.py
  has "$output" "nowhere is not a file"
  same "$(cat ours)" b
}
