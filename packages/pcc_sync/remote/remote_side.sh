# shellcheck shell=sh
# The far side of a sync. It is sent with every call, and must run on GNU, BSD and busybox tools.
# Every name that it is given starts with "./", so none can be taken for an option.

LC_ALL=C COPYFILE_DISABLE=1
export LC_ALL COPYFILE_DISABLE
unset CDPATH GZIP POSIXLY_CORRECT TAR_OPTIONS

fail() {
  printf '%s\n' "$1" >&2
  exit 3
}

has() { command -v "$1" >/dev/null 2>&1; }

# begin PATH CODEC make|read: go to PATH, and print what is there, where, the codec and the time.
begin() {
  for tool in find tar stat; do has "$tool" || fail "$tool is not installed"; done
  case $1 in
    /*) place=$1 ;;
    \~ | \~/*) place=$HOME${1#?} ;;
    *) place=./$1 ;;
  esac
  codec=$2
  if [ "$codec" = best ]; then
    if has zstd; then codec=zstd; else codec=gzip; fi
  fi
  has "$codec" || fail "$codec is not installed"
  if [ "$3" = make ] && [ ! -e "$place" ]; then mkdir -p "$place" || exit 3; fi
  if [ -d "$place" ]; then
    cd -P "$place" || exit 3
    kind=folder
  elif [ -f "$place" ]; then
    if [ -L "$place" ]; then place=$(readlink -f "$place") || exit 3; fi
    cd -P "${place%/*}/" || exit 3
    kind=file place=./${place##*/}
  else
    kind=missing
  fi
  case $kind in
    folder) real=$PWD ;;
    file) real=${PWD%/}${place#.} ;;
    *) real=$1 ;;
  esac
  printf 'pcc-sync\000%s\000%s\000%s\000%s\000' "$kind" "$real" "$codec" "$(date +%s)"
}

squeeze() {
  case $codec in
    # With threads it holds back megabytes. Before 1.3.4 it has no such flag.
    zstd) zstd -q -1 -c --single-thread 2>/dev/null || zstd -q -1 -c ;;
    gzip) gzip -1 -c ;;
    *) cat ;;
  esac
}

unsqueeze() {
  case $codec in
    zstd) zstd -q -d -c ;;
    gzip) gzip -d -c ;;
    *) cat ;;
  esac
}

# The request on stdin, run. It is read whole first, so that one cut short does nothing.
answer() {
  request=$(cat)
  eval "$request" | squeeze
}

part() { printf '\000#%s\n' "$1"; }

# Run find, and print for each match its stamp (mode, size, mtime, ctime, inode) and its name.
# stat cannot print a NUL, so there the fields end in "//", which no path holds.
describe() {
  if [ -z "${dialect:-}" ]; then
    if find / -prune -printf '' 2>/dev/null; then
      dialect=gnu
    elif stat -c %i / >/dev/null 2>&1; then
      dialect=busybox
    else
      dialect=bsd
    fi
  fi
  case $dialect in
    gnu) find "$@" -printf '%M %s %T@ %C@ %i//%p//\n' ;;
    busybox) find "$@" -exec stat -c '%A %s %Y %Z %i//%n//' {} + ;;
    bsd) find "$@" -exec stat -f '%Sp %z %Fm %Fc %i//%N//' {} + ;;
  esac
}

# What lies directly in each of these folders. Some may not exist.
look() {
  [ "$kind" = folder ] || return 0
  describe "$@" -mindepth 1 -maxdepth 1 2>/dev/null
}

look_everywhere() {
  case $kind in
    folder) describe . -mindepth 1 -name .git -prune -o ;;
    file) describe "$place" ;;
  esac || part trouble
}

choose_hasher() {
  for hasher in sha256sum 'shasum -a 256'; do has "${hasher%% *}" && return; done
  fail "neither sha256sum nor shasum is installed"
}

# Through find, because hashing a pipe would wait for ever.
sums() {
  # shellcheck disable=SC2086
  find "$@" -prune -type f -exec $hasher {} + 2>/dev/null
}

# For a link, or a name that each hasher would print in its own way.
sum_one() {
  if [ -L "$1" ]; then
    printf '\000link %s//' "$1"
    readlink -n "$1"
  elif [ -f "$1" ]; then
    printf '\000file %s//' "$1"
    $hasher <"$1"
  fi
}

# GNU tar alone reads TAR_OPTIONS, and alone would take a backslash in a name for an escape.
pack() { TAR_OPTIONS=--no-unquote tar -cf - "$@"; }

# Whether this folder can be written, and is on the same file system as the current one.
is_near() {
  [ -w "$1" ] || return 1
  # shellcheck disable=SC2046
  set -- $(stat -L -c %d . "$1" 2>/dev/null || stat -L -f %d . "$1" 2>/dev/null)
  [ "$1" = "$2" ]
}

# receive KEY: unpack stdin away from the tree, then run the plan that came with it.
#
# The archive holds `salvage`, then tree/ in small runs, each announced by a `pending` that lists
# it, then `finish` and `whole`. If it is cut short, only what is pending can be a half file.
receive() {
  root=$PWD base=${TMPDIR:-/tmp}
  if ! is_near "$base" && is_near ..; then base=${root%/*}; fi
  for old in "$base/.pcc-sync-$1".* "./.pcc-sync-$1".*; do [ ! -e "$old" ] || rm -rf "$old"; done
  scratch=$(mktemp -d "$base/.pcc-sync-$1.XXXXXX") || fail "set TMPDIR to a folder that can be written"
  stage=$scratch/tree hop=$root/${scratch##*/}
  trap 'rm -rf "$scratch" "$hop"' EXIT
  trap 'exit 3' TERM
  # A lost connection shows as the end of stdin, and what came before it is worth keeping.
  trap '' HUP INT PIPE
  mkdir "$stage" && : >"$scratch/start" || exit 3
  # Not into a file: what tar has to say may be that the disk is full.
  said=$(unsqueeze 2>/dev/null | (cd "$scratch" && tar -xpof -) 2>&1)
  unpacked=$?
  if [ "$unpacked" = 0 ] && [ -e "$scratch/whole" ]; then
    plan=finish
  else
    case $said in *space* | *uota* | *[Ww]r[io]te* | *large*) fail "$said" ;; esac
    if [ ! -s "$scratch/pending" ] || [ -e "$scratch/whole" ]; then
      fail "${said:-the data was cut off}"
    fi
    (cd "$stage" && xargs -0 rm -f <../pending) || exit 3
    plan=salvage
  fi
  # Only a rename within one mount replaces a file in one step; this move may have to copy.
  if [ -w . ]; then
    mv "$stage" "$hop" || exit 3
    stage=$hop
  fi
  # shellcheck disable=SC1090
  . "$scratch/$plan" | squeeze
  [ "$plan" = finish ] || fail "the data was cut off"
}

# put FOLDER NAME…
put() {
  (folder=$1 && shift && cd "$stage/$folder" && mv -f "$@" "$root/$folder/") || trouble=yes
}

# Do not replace those of these files that were written while the archive was on its way.
spare() {
  find "$@" -prune -newer "$scratch/start" -exec sh -c 'cd "$0" && rm -f "$@"' "$stage" {} +
}

remove() {
  find "$@" -prune ! -type d ! -newer "$scratch/start" -exec rm -f {} + || trouble=yes
}

remove_if_empty() { rmdir "$@" 2>/dev/null; }

# make_way FOLDER COPY: a file must go where FOLDER is.
make_way() {
  find "$1" -depth -type d -exec rmdir {} \; 2>/dev/null
  [ ! -d "$1" ] || mv "$1" "$2" || trouble=yes
}

finish() {
  [ -z "${trouble:-}" ] || part trouble
  part end
}
