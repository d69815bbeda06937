package outbox

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"slackhand/helper/internal/plaintext"
)

var secretPath = plaintext.Pattern(`(?i)/\.(?:ssh|aws|gnupg|kube|docker|azure|config/gcloud)/|` +
	`/(?:\.env(?:\.[^/]*)?|[^/]*\.env|\.envrc|\.netrc|\.npmrc|\.pypirc|\.pgpass|\.git-credentials|\.?credentials(?:\.json)?|environ|id_(?:rsa|dsa|ecdsa|ed25519)|[^/]*\.(?:pem|key|p12|pfx|kdbx|tfstate))$`)

// secretForm is one look of a secret, in lower case: a fixed start, and what follows it.
type secretForm struct {
	kind, start string
	rest        *regexp.Regexp
	isWord      bool // so that task-… is no sk-…
}

// formIndex finds the forms by their first three bytes, so that a file takes one quick pass.
type formIndex struct {
	forms   map[string][]secretForm
	mayHave [1 << 16]bool // by startHash
}

const startLength = 3

func startHash(a, b, c byte) uint16 { return uint16(a)<<9 ^ uint16(b)<<4 ^ uint16(c)*257 }

var secretForms = sync.OnceValue(func() *formIndex {
	const (
		value    = `[\w/+.!@#%^&*-]`
		withCode = `(?:` + value + `{3,}\d|\d` + value + `{5})` // words and variables have no digit, and counts are short
		assigned = `[*"'\x60]*(?:[ \t]*[=:]+| is )[ \t*"'\x60]*` + withCode
		inEnv    = `=["']?` + value + `{8}`
	)
	index := &formIndex{forms: map[string][]secretForm{}}
	for _, form := range []struct{ kind, words, endings, rest string }{
		{"a private key", "", "-----begin", ` [a-z ]*private key`},
		{"a private key", "putty-user-key-file- age-secret-key-1", "", ``},
		{"a Slack token", "", "xox", `[a-z][-.][\w%+/.-]{8}`},
		{"a Slack token", "xapp-", "", `\d-[\w-]{8}`},
		{"a Slack token", "hooks.slack.com/", "", `(?:services|workflows|triggers)/\w`},
		{"an AWS key", "akia asia", "", `[a-z0-9]{16}\b`},
		{"an AWS key", "aws_secret_access_key", "", `["']?\s*[=:]`},
		{"a Google key", "aiza ya29.", "", `[\w-]{35}`},
		{"an Azure key", "accountkey=", "", `[\w+/]{40}`},
		{"a GitHub or GitLab token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat-", "", `[\w-]{20}`},
		{"an API key", "sk-ant- sk-proj- sk-or- pypi-age", "", `[\w-]{20}`},
		{"an API key", "sk- npm_ hf_ dop_v1_", "", `[a-z0-9]{32}`},
		{"an API key", "", "_live_", `[a-z0-9]{24}`},
		{"an API key", "bearer", "", ` [\w.+/-]{30}`},
		{"an API key", "eyj", "", `[\w-]{10,}\.eyj[\w-]{10}`},
		{"a password", "", "://", `[^\s/:@]*:[^\s/@$<{*]{3,}@`},
		{"a password", "authorization:", "", ` basic [\w+/]{12}`},
		{"a password", "", "password passwd passphrase", assigned},
		{"a password", "", "_password _pass", inEnv},
		{"a secret setting", "", "secret secret_key", assigned},
		{"a secret setting", "", "api", `[ _-]?key` + assigned},
		{"a secret setting", "", "token", assigned + value + `{4}`},
		{"a secret setting", "", "_secret", inEnv},
		{"a secret setting", "", "_key=", `["']?[\w/+.-]{20}`},
	} {
		rest, words := regexp.MustCompile(`^`+form.rest), strings.Fields(form.words)
		for i, start := range append(words, strings.Fields(form.endings)...) {
			key := start[:startLength]
			index.forms[key] = append(index.forms[key], secretForm{form.kind, start, rest, i < len(words)})
			index.mayHave[startHash(key[0], key[1], key[2])] = true
		}
	}
	return index
})

// find adds to kinds those of the secrets in text, which is in lower case.
func (x *formIndex) find(kinds []string, text []byte) []string {
	for i := 0; i+startLength <= len(text); i++ {
		if !x.mayHave[startHash(text[i], text[i+1], text[i+2])] {
			continue
		}
		for _, form := range x.forms[string(text[i:i+startLength])] {
			if form.isAt(text, i) && !slices.Contains(kinds, form.kind) {
				kinds = append(kinds, form.kind)
			}
		}
	}
	return kinds
}

func (f secretForm) isAt(text []byte, at int) bool {
	const reach = 200
	rest, starts := bytes.CutPrefix(text[at:min(at+reach, len(text))], []byte(f.start))
	switch {
	case !starts:
		return false
	case f.isWord && at > 0 && 'a' <= text[at-1] && text[at-1] <= 'z' && (at < 2 || text[at-2] != '\\'): // but after JSON's \n
		return false
	case f.start == "://" && !bytes.Contains(rest, []byte("@")): // logs are full of addresses
		return false
	}
	return f.rest.Match(rest)
}
