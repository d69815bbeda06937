package account

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/plaintext"
)

// Credentials are the secrets of one login. They print as a placeholder.
type Credentials struct {
	Token   string `json:"token,omitempty"`
	Cookie  string `json:"cookie,omitempty"`   // d, percent-encoded once
	CookieS string `json:"cookie_s,omitempty"` // d-s, which some workspaces want as well
	Derived bool   `json:"derived,omitempty"`  // Token came from Cookie, and can come from it again

	ClientID     string    `json:"client_id,omitempty"`    // the app of an OAuth login
	GrantMethod  string    `json:"grant_method,omitempty"` // where its tokens come from, if not oauth.v2.access
	RefreshToken string    `json:"refresh_token,omitempty"`
	RenewAt      time.Time `json:"renew_at,omitzero"` // somewhat before Token expires

	// A secret that is kept in a file is read from there each time, and never stored.
	TokenFile  string `json:"token_file,omitempty"`
	CookieFile string `json:"cookie_file,omitempty"`
	// Verified is the Fingerprint of the secrets with which Slack last said whose login this is.
	Verified string `json:"verified,omitempty"`
}

// Format hides the secrets from every verb of package fmt.
func (Credentials) Format(out fmt.State, _ rune) { _, _ = io.WriteString(out, "[credentials]") }

var (
	tokenForm  = plaintext.Pattern(`(?:xoxe\.)?xox[cpb]-[A-Za-z0-9_-]+`)
	cookieForm = plaintext.Pattern(`xoxd-(?:[A-Za-z0-9+/=_-]|%[0-9A-Fa-f]{2}|\\/)+`)
)

// FindTokens returns the session, user and bot tokens in text.
func FindTokens(text string) []string { return tokenForm().FindAllString(text, -1) }

// FindCookie returns the d cookie in text, encoded exactly once however it was
// written there, or "". It takes the longest, as developer tools also show it cut short.
func FindCookie(text string) (cookie string) {
	for _, found := range cookieForm().FindAllString(text, -1) {
		if len(found) > len(cookie) {
			cookie = found
		}
	}
	cookie = strings.ReplaceAll(cookie, `\/`, "/")
	for strings.Contains(cookie, "%") {
		decoded, err := url.PathUnescape(cookie) // unlike QueryUnescape, it keeps a +
		if err != nil {
			break
		}
		cookie = decoded
	}
	return url.QueryEscape(cookie)
}

// Redact takes these secrets out of text or JSON, the cookie in any encoding.
func (c Credentials) Redact(text string) string {
	return c.replace(text, func(string) string { return "[redacted]" })
}

// Mask overwrites these secrets with stars, so that every offset in a file stays true.
func (c Credentials) Mask(content []byte) {
	if bytes.Contains(content, []byte("xox")) {
		copy(content, c.replace(string(content), func(secret string) string { return strings.Repeat("*", len(secret)) }))
	}
}

func (c Credentials) replace(text string, placeholder func(secret string) string) string {
	if !strings.Contains(text, "xox") {
		return text
	}
	for _, token := range []string{c.Token, c.RefreshToken} {
		if token != "" {
			text = strings.ReplaceAll(text, token, placeholder(token))
		}
	}
	own := strings.ReplaceAll(c.Cookie, "%3D", "") // its padding is no secret, and often left off
	return cookieForm().ReplaceAllStringFunc(text, func(found string) string {
		if own != "" && strings.Contains(strings.ReplaceAll(FindCookie(found), "%3D", ""), own) {
			return placeholder(found)
		}
		return found
	})
}

// ReadFiles fills in the secrets that are kept in files, and returns all that the files say.
func (c *Credentials) ReadFiles() (text string, err error) {
	var tokenText, cookieText string
	if c.TokenFile != "" {
		if tokenText, err = readSecret("token_file", c.TokenFile); err != nil {
			return "", err
		}
		if c.Token = tokenForm().FindString(tokenText); c.Token == "" {
			return "", fault.New(fault.AuthFailed, "token_file %s holds no xoxc, xoxp or xoxb token", c.TokenFile).Then("put the token in that file")
		}
	}
	if c.CookieFile != "" {
		if cookieText, err = readSecret("cookie_file", c.CookieFile); err != nil {
			return "", err
		}
		if c.Cookie = FindCookie(cookieText); c.Cookie == "" {
			return "", fault.New(fault.AuthFailed, "cookie_file %s holds no xoxd cookie", c.CookieFile).Then("put the value of the d cookie in that file")
		}
	}
	return tokenText + "\n" + cookieText, nil
}

// MaxTextBytes bounds a file or a paste in which credentials are looked for.
const MaxTextBytes = 1 << 20

func readSecret(setting, path string) (string, error) {
	var content []byte
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		content, err = io.ReadAll(io.LimitReader(file, MaxTextBytes))
	}
	if err != nil {
		return "", fault.New(fault.AuthFailed, "cannot read %s: %w", setting, err).Then("restore the file, or change the setting")
	}
	return plaintext.Decode(content), nil
}

// storable leaves out what ReadFiles fills in.
func (c Credentials) storable() Credentials {
	if c.TokenFile != "" {
		c.Token = ""
	}
	if c.CookieFile != "" {
		c.Cookie = ""
	}
	return c
}

// Swapped reports whether a file holds other secrets than those that were verified.
func (c Credentials) Swapped() bool {
	return (c.TokenFile != "" || c.CookieFile != "") && c.Verified != c.Fingerprint()
}

// Fingerprint tells secrets apart without giving them away.
func (c Credentials) Fingerprint() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(c.Token+"\n"+c.Cookie)))
}
