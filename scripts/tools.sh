#!/bin/sh
# Installs the named development tools, once, and links them into $TOOLS/bin.
set -eu

GOLANGCI_LINT=2.12.2
GORELEASER=2.11.2
NODE=24.16.0
AGENTS="@earendil-works/pi-coding-agent@1.11.0 @anthropic-ai/claude-code@2.1.358 opencode-ai@1.19.5
@openai/codex@0.177.4 @google/gemini-cli@0.72.0 @modelcontextprotocol/inspector@2.19.0"

TOOLS=${SLACKHAND_TOOLS:-$HOME/.cache/slackhand-tools}
PATH=$TOOLS/bin:$PATH
mkdir -p "$TOOLS/bin"

have() { command -v "$1" >/dev/null; }
fail() { echo "$*" >&2; exit 1; }
link() { ln -sf "$@" "$TOOLS/bin/"; }

# once FOLDER COMMAND… runs the command unless it has already filled the folder.
once() {
	folder=$1
	shift
	[ -e "$folder/.complete" ] && return
	echo "installing ${folder##*/}" >&2
	rm -rf "$folder"
	"$@" >&2
	touch "$folder/.complete"
}

from_conda() { micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@"; }

# go_tool NAME VERSION MODULE takes a prebuilt copy where it can: compiling takes minutes.
go_tool() {
	folder=$TOOLS/$1-$2
	if have micromamba; then
		once "$folder" from_conda "$folder" --no-deps "$1=$2"
	else
		once "$folder" env GOBIN="$folder/bin" go install "$3@v$2"
	fi
	link "$folder/bin/$1"
}

install_node() {
	if have micromamba; then
		folder=$TOOLS/node-$NODE
		once "$folder" from_conda "$folder" "nodejs=$NODE"
		link "$folder/bin/node" "$folder/bin/npm" "$folder/bin/npx"
	elif have node && [ "$(node -p 'parseInt(process.versions.node)')" -ge "${NODE%%.*}" ]; then
		link "$(node -p process.execPath)"
	else
		fail "The agents need Node ${NODE%%.*} or later. Install it, or micromamba, which can fetch it."
	fi
}

install_agents() {
	install_node
	folder=$TOOLS/agents-$(echo "$AGENTS" | cksum | cut -d' ' -f1)
	# shellcheck disable=SC2086 # one word per package
	once "$folder" npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --loglevel error $AGENTS
	modules=$folder/node_modules
	platform=$(node -p 'process.platform + "-" + process.arch')
	link "$modules/.bin/pi" "$modules/.bin/codex" "$modules/.bin/gemini" "$modules/.bin/mcp-inspector" \
		"$modules/@anthropic-ai/claude-code-$platform/claude" "$modules/opencode-$platform/bin/opencode"
}

# debian PROGRAM PACKAGE
debian() {
	have "$1" && return
	have apt-get || fail "The tests need $1. Install it and put it on PATH."
	sudo=sudo
	[ "$(id -u)" = 0 ] && sudo=
	$sudo apt-get update -qq
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$2" >/dev/null
}

for tool in "$@"; do
	case $tool in
	golangci-lint) go_tool golangci-lint "$GOLANGCI_LINT" github.com/golangci/golangci-lint/v2/cmd/golangci-lint ;;
	goreleaser) go_tool goreleaser "$GORELEASER" github.com/goreleaser/goreleaser/v2 ;;
	node) install_node ;;
	agents) install_agents ;;
	system)
		# On macOS the tests use the Chrome that is installed, and need nothing else.
		[ "$(uname)" = Linux ] || continue
		have google-chrome || debian chromium chromium
		debian systemd-analyze systemd
		;;
	*) fail "unknown tool $tool: choose golangci-lint, goreleaser, node, agents or system" ;;
	esac
done
