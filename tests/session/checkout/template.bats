load ../../support/world

configure() { mkdir -p "$HOME/.config/pcc" && echo "{\"worktree\": $1}" >"$HOME/.config/pcc/config.json"; }
spare_count() { [ "$(find .git/worktrees -name pcc-setup.json -size +10c | wc -l)" -eq "$1" ]; }

@test "copyFiles and .worktreeinclude bring files along, and unchanged they are not work" {
  commit .gitignore $'*.key\n.env'
  mkdir -p certs conf && echo a >.env && echo b >conf/local.json && echo c >certs/x.key && echo d >other
  chmod 600 .env
  printf '\xef\xbb\xbf# keys\r\n*.key\r\n' >.worktreeinclude
  echo '{"worktree": {"copyFiles": ".env, conf/*.json,absent"}}' >.parallel-cc.json
  run --separate-stderr pcc-session run --worktree -- sh -c 'cat .env conf/local.json certs/x.key; ls other; ls -l .env'
  same "${lines[*]:0:3}" "a b c"
  has "${lines[3]}" "-rw-------"
  same "$(pcc-session workspaces; find "$PCC_HOME/trash" -name files)" ""
  pcc-session run --worktree --name w -- sh -c 'echo changed >conf/local.json'
  same "$(pcc-session diff w --field path)" conf/local.json
}

@test "copyFiles does not follow a link out of the repository" {
  mkdir "$T/outside" && echo secret >"$T/outside/key"
  ln -s "$T/outside" link
  PCC_WORKTREE_COPY_FILES=link/key run pcc-session create w
  has "$output" "not copying link/key"
  [ ! -e "$REPO-worktrees/w/link" ]
}

@test "postCreate runs in the workspace, on stderr, and leaves stdin to the agent" {
  configure '{"postCreate": "cat; echo building; echo $PCC_PORT >built; echo lock >README.md"}'
  run --separate-stderr pcc-session run --worktree -- sh -c 'cat; [ "$(cat built)" = "$PCC_PORT" ]' <<<prompt
  same "$status $output" "0 prompt"
  has "$stderr" $'\nbuilding'
  same "$(pcc-session workspaces)" ""
}

@test "postCreate runs outside the lock" {
  PCC_WORKTREE_POST_CREATE="pcc-session create -C '$REPO' inner --no-setup" pcc-session create outer
  same "$(pcc-session workspaces --field name | xargs)" "outer inner"
}

@test "when postCreate fails the workspace stays, and the person is told" {
  configure '{"postCreate": "exit 4"}'
  run -0 pcc-session run --worktree --name w -- echo started
  has "$output" "status 4"
  has "$output" started
  configure '{"postCreate": "touch ready"}'
  records pcc-session setup w
  [ -e "$REPO-worktrees/w/ready" ]
}

@test "a repository's own command does not run until it is trusted" {
  echo '{"worktree": {"postCreate": "touch ran"}}' >.parallel-cc.json
  run -0 pcc-session create w
  has "$output" "pcc trust"
  [ ! -e "$REPO-worktrees/w/ran" ]
}

@test "a launch takes a spare where it lies, brings it up to date, and another is made" {
  commit package-lock.json one
  configure "{\"spares\": 1, \"postCreate\": \"pwd >>$T/set-up\", \"copyFiles\": \".env\"}"
  echo old >.env
  spare=$(records pcc-session spares | jq -r .path)
  commit newer x && echo new >.env
  start_agent auth --worktree
  same "$(path_of auth) $(git -C "$spare" branch --show-current)" "$spare auth"
  same "$(cat "$spare/newer" "$spare/.env" | xargs)" "x new"
  same "$(grep -c "$spare$" "$T/set-up")" 1
  eventually spare_count 2

  spare=$(pcc-session spares --field path)
  commit package-lock.json two
  PCC_WORKTREE_SPARES=0 start_agent second --worktree
  same "$(path_of second) $(grep -c "$spare$" "$T/set-up")" "$spare 2"
  same "$(pcc-session workspaces --all --field name | xargs)" "auth second"
}

@test "a spare that cannot be brought up to date is set aside, and spares go when unwanted" {
  spare=$(PCC_WORKTREE_SPARES=2 pcc-session spares --field path | head -1)
  echo stray >"$spare/file"
  commit file tracked
  same "$(pcc-session run --worktree --name w -- cat file)" tracked
  same "$(cat "$PCC_HOME"/trash/*/*/files/file)" stray
  pcc-session cleanup
  same "$(ls -A "$REPO-worktrees")" ""
}
