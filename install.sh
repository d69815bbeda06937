#!/bin/sh
# Builds slackhand, or takes it from a release archive, and sets up your agents.
set -eu

usage() {
	cat <<'END'
Usage: ./install.sh [--demo] [ARCHIVE] [options of `slackhand install`]

Puts slackhand in ~/.local/bin and sets it up in each coding agent it finds.
Run it again to update. It opens no browser; sign in with `slackhand login`.

  --demo          also load a sample workspace, and show a search in it
  ARCHIVE         install this release archive instead of building; needs no Go.
                  checksums.txt must lie beside it
  --agent NAME    only this agent: pi, claude, opencode, codex or gemini
  --allow-reads   let Claude Code read Slack without asking
  --dry-run       show what would change, and install nothing

Environment:
  BIN_DIR         where the program goes (default ~/.local/bin)
  VERSION         install this version's archive for this system instead of building
  RELEASES        the folder or https address that holds it (default ./dist)
END
}

say() { printf '%s\n' "$*"; }
have() { command -v "$1" >/dev/null 2>&1; }
fail() {
	say "install.sh: $*" >&2
	exit 1
}

# pull updates a clean checkout of main. It never asks for a password.
pull() {
	[ -e "$here/.git" ] && have git || return 0
	[ "$(git -C "$here" rev-parse --abbrev-ref HEAD 2>/dev/null)" = main ] || return 0
	git -C "$here" rev-parse '@{upstream}' >/dev/null 2>&1 || return 0
	[ -z "$(git -C "$here" status --porcelain --untracked-files=no)" ] || return 0
	GIT_TERMINAL_PROMPT=0 git -C "$here" pull --quiet --ff-only </dev/null ||
		say "Could not pull, so building what is here."
}

# need go|cc installs a missing tool where that takes no password, and otherwise says how.
need() {
	if [ "$1" = go ]; then title=Go; else title="A C compiler"; fi
	as_root=yes
	if have brew && [ "$1" = go ]; then
		command="brew install go" as_root=
	elif [ "$(uname)" = Darwin ] && [ "$1" = cc ]; then
		fail "$title is missing. Run this, then ./install.sh again: xcode-select --install"
	elif have apt-get; then
		command="apt-get update && apt-get install -y $(package "$1" golang-go 'gcc libc6-dev')"
	elif have dnf; then
		command="dnf install -y $(package "$1" golang gcc)"
	elif have pacman; then
		command="pacman -S --noconfirm $(package "$1" go gcc)"
	elif have apk; then
		command="apk add $(package "$1" go 'gcc musl-dev')"
	else
		fail "$title is missing. Install $(package "$1" 'it from https://go.dev/dl' 'gcc or clang'), then run ./install.sh again."
	fi
	sudo=
	if [ -n "$as_root" ] && [ "$(id -u)" != 0 ]; then sudo="sudo -n"; fi
	if [ -z "$dry_run" ] && $sudo true 2>/dev/null; then
		say "$title is missing. Running: $command"
		$sudo sh -c "$command" </dev/null && return
	fi
	[ -z "$sudo" ] || command="sudo $(say "$command" | sed 's/&& /&sudo /')"
	fail "$title is missing. Run this, then ./install.sh again: $command"
}

package() { if [ "$1" = go ]; then say "$2"; else say "$3"; fi; }

build() {
	[ -n "$dry_run" ] || pull
	PATH=$PATH:/usr/local/go/bin
	have go || need go
	have "${CC:-gcc}" || have clang || need cc
	# From 1.21 on, Go fetches the newer toolchain that go.mod asks for.
	(cd "$here" && go list -m >/dev/null) ||
		fail "$(go version) cannot build this. Install Go $(sed -n 's/^go //p' "$here/go.mod") or later from https://go.dev/dl"
	say "Building slackhand. The first time takes a few minutes."
	(cd "$here" && CGO_ENABLED=1 go build -tags sqlite_fts5 -ldflags '-s -w' -o "$work/slackhand" ./helper/cmd/slackhand)
}

# find_release sets archive to VERSION's, downloading it if RELEASES is an address.
find_release() {
	platform=$(uname -s | tr '[:upper:]' '[:lower:]')_$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
	name=slackhand_${VERSION#v}_$platform.tar.gz
	releases=${RELEASES:-$here/dist}
	case $releases in
	https://* | http://127.0.0.1:*)
		for file in "$name" checksums.txt; do
			curl --fail --silent --show-error --location --output "$work/$file" "${releases%/}/$file" ||
				fail "cannot download $file. Check VERSION and RELEASES."
		done
		archive=$work/$name
		;;
	*) archive=$releases/$name ;;
	esac
}

unpack() {
	[ -f "$archive" ] || fail "there is no archive $archive. \`make dist\` builds one."
	sums=$(dirname "$archive")/checksums.txt
	[ -f "$sums" ] || fail "$sums is missing, so the archive cannot be verified. Put it beside the archive."
	expected=$(tr -d '\r*' <"$sums" | awk -v name="${archive##*/}" '$2 == name { print tolower($1) }')
	if have sha256sum; then actual=$(sha256sum <"$archive"); else actual=$(shasum -a 256 <"$archive"); fi
	[ "${actual%% *}" = "$expected" ] ||
		fail "the checksum of $archive is not the one in $sums. Nothing was installed; get both again."
	tar -xzf "$archive" -C "$work" slackhand
}

# place renames the program into BIN_DIR, so that running servers keep theirs.
place() {
	cmp -s "$work/slackhand" "$program" && return
	{ mkdir -p "$BIN_DIR" && cp "$work/slackhand" "$program.new" && chmod 755 "$program.new" && mv -f "$program.new" "$program"; } ||
		fail "cannot write to $BIN_DIR. Set BIN_DIR to a folder of your own."
}

main() {
	here=$(CDPATH='' cd -- "$(dirname "$0")" && pwd)
	demo='' dry_run='' archive='' previous=''
	# Takes this script's own arguments out, and leaves those of `slackhand install`.
	for argument; do
		shift
		case $previous:$argument in
		--agent:* | *:--agent | *:--agent=* | *:--allow-reads) set -- "$@" "$argument" ;;
		*:--dry-run) dry_run=yes ;;
		*:--demo) demo=yes ;;
		*:-h | *:--help) usage && exit ;;
		*.tar.gz) archive=$argument ;;
		*) say "install.sh: unknown argument $argument; see ./install.sh --help" >&2 && exit 2 ;;
		esac
		previous=$argument
	done
	[ -n "${HOME:-}" ] || fail "HOME is not set."
	BIN_DIR=${BIN_DIR:-$HOME/.local/bin}
	case $BIN_DIR in "~"/*) BIN_DIR=$HOME${BIN_DIR#?} ;; esac
	program=${BIN_DIR%/}/slackhand
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	trap 'exit 130' INT TERM

	if [ -z "$archive" ] && [ -n "${VERSION:-}" ]; then find_release; fi
	if [ -n "$archive" ]; then
		unpack
	elif [ -f "$here/go.mod" ]; then
		build
	elif [ -f "$here/slackhand" ]; then
		cp "$here/slackhand" "$work" # this is an unpacked release
	else
		fail "there is nothing to install here. Name a release archive; see --help."
	fi

	if [ -n "$dry_run" ]; then
		say "Would install $program"
		# An installed slackhand knows its own path, which the agents' settings name.
		[ -x "$program" ] || program=$work/slackhand
		"$program" install --dry-run "$@"
		return
	fi
	place
	say "Installed $program"
	case :$PATH: in
	*:"${BIN_DIR%/}":* | *:"${BIN_DIR%/}/":*) ;;
	*) say "$BIN_DIR is not on your PATH. Add this to your shell's profile: export PATH=\"$BIN_DIR:\$PATH\"" ;;
	esac
	status=0
	"$program" install "$@" || status=$?
	[ -z "$demo" ] || { say "" && "$program" demo; }
	return "$status"
}

# One line, which the shell has read whole before a pull can change this file.
main "$@"; exit
