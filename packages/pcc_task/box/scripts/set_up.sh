# shellcheck shell=sh
# In the box: run what is left of the template, and keep what that does out of the task's work.
# Usage: set_up.sh [a COMMAND to run after the template]
own=$HOME/.pcc-task
cd repo || exit 3

# shellcheck source=/dev/null
if ! (. "$own/environment" && "$HOME/.pcc-template/bin/pcc-setup" && {
  sh -c "${1:-:}" </dev/null || { echo "task.setup ended with status $?" && false; }
}) >"$own/set-up" 2>&1; then
  tail -n 21 "$own/set-up" | sed '$d; s/^/  /' >&2
  echo "cannot set up the template: $(tail -n 1 "$own/set-up"). See \`pcc-sandbox templates\`." >&2
  exit 3
fi

git ls-files -z --others --exclude-standard --directory --no-empty-directory | tr '\0' '\n' |
  sed 's/[][*?\\ ]/\\&/g; s|^|/|' | tee -a .git/info/exclude >>"$own/base.git/info/exclude"
if changed=$(git diff --name-only HEAD | head -n 8) && [ -n "$changed" ]; then
  git reset -q --hard
  echo "Set-up changed files of the project, which were put back: $(echo "$changed" | tr '\n' ' ')" >&2
fi
