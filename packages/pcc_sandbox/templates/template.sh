#!/bin/sh
# In the box, as `pcc-setup`: run what is left of the template, once the project's files are in.
# With arguments, it is one of the functions below, called by pcc-sandbox.
own=$HOME/.pcc-template

# candidates PROGRAM VERSION: what pyenv, asdf or mise has of that version, then what PATH has.
candidates() (
  IFS=:
  for folder in $PATH; do
    set -- "$1" "$2" "${folder%/*}/versions/$2".*/bin/"$1" "${folder%/*}/installs/$1"*/"$2".*/bin/"$1"
    (shift 2 && printf '%s\n' "$@")
  done
  for name in "$1$2" "$1" "$1${2%%.*}"; do
    for folder in $PATH; do printf '%s\n' "$folder/$name"; done
  done
)

# choose PROGRAM VERSION: print "VERSION PATH" of the first that fits, else of the first that runs.
choose() {
  candidates "$1" "$2" | {
    other=
    while IFS= read -r path; do
      { [ -f "$path" ] && said=$("$path" --version 2>&1 </dev/null); } || continue
      version=$(echo "$said" | sed -n '1s/^[^0-9]*\([0-9][0-9.]*\).*/\1/p')
      case $version. in "${2:+$2.}"*) other="${version:-0} $path" && break ;; esac
      [ -n "$other" ] || other="${version:-0} $path"
    done
    echo "$other"
  }
}

# survey [PROGRAM VERSION]...: a line for each program, and then what else a prepared state needs.
survey() {
  while [ $# -gt 0 ]; do
    chosen=$(choose "$1" "$2") && path=${chosen#* }
    echo "$chosen"
    if [ -n "$chosen" ] && [ "$path" != "$(command -v "$1")" ]; then
      # Not a link: a version manager's shim goes by the name that it was called by.
      quoted=$(printf %s "$path" | sed "s/'/'\\\\''/g")
      printf '#!/bin/sh\nexec %s "$@"\n' "'$quoted'" >"$own/bin/$1" && chmod +x "$own/bin/$1"
    fi
    shift 2
  done
  uname -sm
  cat /etc/os-release 2>/dev/null
  # A login shell, which some agents use, gets a new PATH from /etc/profile.
  # shellcheck disable=SC2016
  echo 'export PATH="${PCC_PATH:-$PATH}"' >>"$HOME/.profile"
  mkdir -p "$PCC_PROJECT"
}

# commands setup|postSetup
commands() {
  number=1
  while [ -f "$own/$1/$number" ]; do
    (cd "$PCC_PROJECT" && exec sh -e "$own/$1/$number" </dev/null >&2) || {
      echo "command $number of $1 ended with status $?" >&2
      exit 1
    }
    number=$((number + 1))
  done
}

# Write down what set-up has made in the project's folder, so that no one takes it for work.
note_what_was_made() {
  cd "$PCC_PROJECT" || exit
  while IFS= read -r folder; do
    [ ! -d "./$folder" ] || find "./$folder" -mindepth 1 -maxdepth 1
  done <"$own/folders" | sed 's|^\(\./\)*||' | grep -vxFf "$own/project" >"$own/made"
  true >"$own/ready"
}

# Set up among the lock files on stdin, and take those away again.
prepare() {
  cd "$PCC_PROJECT" && tar -xof - || exit
  export PCC_ONLY_LOCK_FILES=yes
  commands setup
  while IFS= read -r file; do rm -f "./$file"; done <"$own/lock-files"
  note_what_was_made
}

# save TAR-FLAGS TOP WORKDIR HOME ID: ID is the box's if that is part of its paths, else empty.
save() {
  cd "$2" || exit
  flags=$1 home=$4 id=$5
  set -- "$3"
  # Not every tar has --exclude.
  for path in "$home"/* "$home"/.[!.]*; do
    case $path in "$home"/.pcc-*) ;; *) [ ! -e "$path" ] || set -- "$@" "$path" ;; esac
  done
  if [ -n "$id" ] && grep -rqsF -- "$id" "$@"; then
    echo "it names this box's own folder" >&2
    exit 1
  fi
  tar -c"$flags"f - "$@"
}

# restore TAR-FLAGS TOP
restore() {
  cd "$2" && tar -xo"$1"f - && note_what_was_made
}

if [ $# -gt 0 ]; then
  "$@"
else
  [ -e "$own/ready" ] || commands setup
  true >"$own/ready"
  commands postSetup
fi
