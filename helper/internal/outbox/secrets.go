package outbox

import (
	"bytes"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/plaintext"
	"slackhand/helper/internal/team"
)

var errOwnCredential = fault.New(fault.Invalid, "this holds one of slackhand's own Slack credentials, which it never sends").Then("take the credential out")

// secretForm is matched against lower-case text. Each starts with a literal, which makes a large file quick to scan.
type secretForm struct {
	kind    string
	pattern *regexp.Regexp
}

var secretForms = sync.OnceValue(func() (forms []secretForm) {
	const assigned = `["']?[ \t]*(?:=[ \t]*["']?|:[ \t]*["'])[\w/+.!@#%^&*-]{0,99}\d[\w/+.!@#%^&*-]{0,99}`
	const inEnv = `=["']?[\w/+.!@#%^&*-]{8}`
	add := func(kind string, patterns ...string) {
		for _, each := range patterns {
			forms = append(forms, secretForm{kind, regexp.MustCompile(each)})
		}
	}
	add("a private key", `-----begin [a-z ]*private key`, `putty-user-key-file-`, `age-secret-key-1`)
	add("a Slack token", `xox[a-z][-.][\w%+/.-]{8}`, `xapp-\d-[\w-]{8}`, `hooks\.slack\.com/(?:services|workflows|triggers)/\w`)
	add("an AWS key", `akia[a-z0-9]{16}\b`, `asia[a-z0-9]{16}\b`, `aws_secret_access_key["']?\s*[=:]`)
	add("a Google key", `aiza[\w-]{35}`, `ya29\.[\w-]{20}`)
	add("an Azure key", `accountkey=[\w+/]{40}`)
	add("a GitHub or GitLab token", `gh[pousr]_[a-z0-9]{30}`, `github_pat_\w{20}`, `glpat-[\w-]{20}`)
	add("an API key", `sk-(?:(?:ant|proj)-[\w-]{20}|[a-z0-9]{32})`, `_live_[a-z0-9]{24}`, `npm_[a-z0-9]{36}`, `bearer [\w.+/-]{30}`, `eyj[\w-]{10,}\.eyj[\w-]{10,}\.[\w-]{10}`)
	add("a password", `://[^\s/:@]{1,99}:[^\s/@$<{*]{3,99}@`, `passw(?:or)?d`+assigned, `_password`+inEnv)
	add("a secret setting", `secret(?:_key)?`+assigned, `api_?key`+assigned, `_token`+assigned, `_secret`+inEnv, `_key`+inEnv+`[\w/+.-]{12}`)
	return forms
})

// occursIn does not count what is short, such as _token=1, nor the end of a word, such as the sk- of task-.
func (f secretForm) occursIn(text []byte) bool {
	const shortest = 12
	return slices.ContainsFunc(f.pattern.FindAllIndex(text, -1), func(at []int) bool {
		inWord := at[0] > 0 && unicode.IsLower(rune(text[at[0]-1])) && bytes.HasPrefix(text[at[0]:], []byte("sk-"))
		return at[1]-at[0] >= shortest && !inWord
	})
}

var secretPath = pattern(`(?i)/\.(?:ssh|aws|gnupg|kube|docker|azure|config/gcloud)/|` +
	`/(?:\.env(?:\.[^/]*)?|[^/]*\.env|\.envrc|\.netrc|\.npmrc|\.pypirc|\.pgpass|\.git-credentials|\.?credentials(?:\.json)?|environ|id_(?:rsa|dsa|ecdsa|ed25519)|[^/]*\.(?:pem|key|p12|pfx|kdbx|tfstate))$`)

var slackSecret = pattern(`(?:xox[a-z]|xapp)-[\w%+/=-]{4,}`)

// pattern compiles on first use, which keeps it out of every start-up.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// scanner knows the credentials of this machine's logins.
type scanner struct{ own []string }

// newScanner takes them from wherever they are kept, the bridge's included.
func (b *Box) newScanner(in *team.Team) (*scanner, error) {
	accounts, err := b.Teams.List()
	if err != nil {
		return nil, err
	}
	paths, _ := filepath.Glob(filepath.Join(b.Teams.Paths.Data, "*.json")) // the pattern is valid
	paths = append(paths, in.Config.TokenFile, in.Config.CookieFile)
	texts := []string{b.Teams.Getenv("SLACK_BOT_TOKEN"), b.Teams.Getenv("SLACK_APP_TOKEN")}
	for _, owner := range accounts {
		login := owner.Credentials
		paths, texts = append(paths, login.TokenFile, login.CookieFile), append(texts, login.Token, login.Cookie, login.RefreshToken)
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= account.MaxTextBytes {
			content, _ := os.ReadFile(path) // what cannot be read here cannot be uploaded either
			texts = append(texts, plaintext.Decode(content))
		}
	}
	s := &scanner{}
	for _, secret := range slackSecret().FindAllString(strings.Join(texts, "\n"), -1) {
		decoded, _ := url.PathUnescape(secret)
		s.own = append(s.own, secret, decoded, url.QueryEscape(decoded))
	}
	s.own = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(s.own))), func(secret string) bool { return secret == "" })
	return s, nil
}

// text also finds a credential that markup or spaces have been put into.
func (s *scanner) text(text string) (kinds []string, err error) {
	bare := lettersAndDigits(text)
	if slices.ContainsFunc(s.own, func(secret string) bool { return strings.Contains(bare, lettersAndDigits(secret)) }) {
		return nil, errOwnCredential
	}
	return s.stream(strings.NewReader(text))
}

func lettersAndDigits(text string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsLetter(char) || unicode.IsDigit(char) {
			return char
		}
		return -1
	}, text)
}

// stream returns the kinds of secret in content, and an error for one of our own.
func (s *scanner) stream(content io.Reader) (kinds []string, err error) {
	const chunk, overlap = 256 << 10, 4 << 10
	buffer, kept := make([]byte, chunk), 0
	for {
		count, err := io.ReadFull(content, buffer[kept:])
		// Without its zero bytes, ASCII saved as UTF-16 is ASCII.
		window := bytes.ReplaceAll(buffer[:kept+count], []byte{0}, nil)
		if slices.ContainsFunc(s.own, func(secret string) bool { return bytes.Contains(window, []byte(secret)) }) {
			return nil, errOwnCredential
		}
		for i, char := range window {
			if 'A' <= char && char <= 'Z' {
				window[i] += 'a' - 'A'
			}
		}
		for _, form := range secretForms() {
			if !slices.Contains(kinds, form.kind) && form.occursIn(window) {
				kinds = append(kinds, form.kind)
			}
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return kinds, nil
		} else if err != nil {
			return nil, err
		}
		kept = copy(buffer, buffer[chunk-overlap:])
	}
}

// redact lets a message that has leaked a credential be shown, and so be deleted.
func (s *scanner) redact(text string) string {
	for _, secret := range s.own {
		text = strings.ReplaceAll(text, secret, "[redacted]")
	}
	return text
}
