package outbox

import (
	"bytes"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/plaintext"
	"slackhand/helper/internal/team"
)

var errOwnCredential = fault.New(fault.Invalid, "this holds one of slackhand's own Slack credentials, which it never sends").Then("take the credential out")

var slackSecret = plaintext.Pattern(`(?:xox[a-z]|xapp)-[\w%+/=-]{4,}`)

// scanner knows the credentials of this machine's logins.
type scanner struct{ own []string }

// newScanner takes them from wherever they are kept, the bridge's included.
func (b *Box) newScanner(in *team.Team) (*scanner, error) {
	accounts, err := b.Teams.List()
	if err != nil {
		return nil, err
	}
	paths, _ := filepath.Glob(filepath.Join(b.Teams.Paths.Data, "*.json")) // the pattern is valid
	paths = append(paths, in.Paths.OfSetting(in.Config.TokenFile, b.Teams.Getenv), in.Paths.OfSetting(in.Config.CookieFile, b.Teams.Getenv))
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

// stream returns the kinds of secret in content, and an error for one of our own.
func (s *scanner) stream(content io.Reader) (kinds []string, err error) {
	const chunk, overlap = 256 << 10, 4 << 10
	buffer, kept := make([]byte, chunk), 0
	for {
		count, err := io.ReadFull(content, buffer[kept:])
		window := buffer[:kept+len(folded(buffer[kept:kept+count]))]
		if slices.ContainsFunc(s.own, func(secret string) bool { return bytes.Contains(window, folded([]byte(secret))) }) {
			return nil, errOwnCredential
		}
		kinds = secretForms().find(kinds, window)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return kinds, nil
		} else if err != nil {
			return nil, err
		}
		kept = copy(buffer, window[max(len(window)-overlap, 0):])
	}
}

// folded rewrites text in lower case and without zero bytes, which makes ASCII saved as UTF-16 ASCII.
func folded(text []byte) []byte {
	length := 0
	for _, char := range text {
		if char-'A' < 26 {
			char += 'a' - 'A'
		}
		if text[length] = char; char != 0 {
			length++
		}
	}
	return text[:length]
}

// redact lets a message that has leaked a credential be shown, and so be deleted.
func (s *scanner) redact(text string) string {
	for _, secret := range s.own {
		text = strings.ReplaceAll(text, secret, "[redacted]")
	}
	return text
}
