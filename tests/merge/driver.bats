load ../support/world

diverge() {
  commit "$1" 'import os'
  git switch -qc other
  commit "$1" $'import os\nimport sys'
  git switch -q main
  commit "$1" $'import os\nimport re'
}

@test "git merges through the driver until it is removed" {
  diverge "it's an app.py"
  cp .git/config "$T/config"
  records pcc-merge driver install
  pcc-merge driver install
  git merge other
  same "$(cat "it's an app.py")" $'import os\nimport re\nimport sys'
  git reset -q --hard HEAD~
  records pcc-merge driver remove
  cmp .git/config "$T/config"
  run -1 git merge other
}

@test "other files conflict as they did" {
  diverge notes.txt
  pcc-merge driver install
  run -1 git merge other
  has "$(cat notes.txt)" $'import re\n=======\nimport sys'
}

@test "the project's own merge attributes come first" {
  commit .gitattributes 'app.py -merge'
  diverge app.py
  pcc-merge driver install
  run -1 git merge other
  same "$(cat app.py)" $'import os\nimport re'
}

@test "if pcc is uninstalled, git still shows both sides" {
  diverge app.py
  pcc-merge driver install
  git config merge.pcc.driver "$(git config merge.pcc.driver | sed 's|/pcc-merge|/gone|')"
  run -1 git merge other
  has "$(cat app.py)" $'import re\n=======\nimport sys'
}

@test "another default driver is left alone" {
  git config merge.default theirs-own
  run -1 pcc-merge driver install
  pcc-merge driver remove
  same "$(git config merge.default)" theirs-own
}
