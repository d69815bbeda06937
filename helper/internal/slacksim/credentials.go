package slacksim

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Credentials let a client act as one person.
type Credentials struct {
	Token         string `json:"token"`
	Cookie        string `json:"cookie,omitempty"`         // a session's d cookie, with + / and = in it
	EncodedCookie string `json:"encoded_cookie,omitempty"` // the same as it must be sent
	SecondCookie  string `json:"second_cookie,omitempty"`  // d-s, where the workspace needs it
	RefreshToken  string `json:"refresh_token,omitempty"`  // of a token that expires
	UserID        string `json:"user_id"`
}

// tokenKind is a set of the kinds of token.
type tokenKind int

const (
	bySession tokenKind = 1 << iota
	byUser
	byBot
	byApp
	byRefresh
	byNobody // the method needs no token

	byPerson = bySession | byUser
	byAny    = byPerson | byBot
)

type login struct {
	Credentials
	workspace *Workspace
	kind      tokenKind
	scopes    []string // none means all
	expires   time.Time
	grant     *grant // of a refresh token
	dead      string // the error that it now gives
}

// Session signs a person in as a browser does: an xoxc token and its cookie.
func (w *Workspace) Session(user string) Credentials {
	defer w.lock()()
	return w.newSession(user, newCookie()).Credentials
}

// UserToken gives an OAuth user token that never expires. No scopes means all of them.
func (w *Workspace) UserToken(user string, scopes ...string) Credentials {
	defer w.lock()()
	return w.newLogin(byUser, "xoxp-", user, scopes).Credentials
}

// BotToken gives the token of a bot user from AddBot. No scopes means all of them.
func (w *Workspace) BotToken(bot string, scopes ...string) Credentials {
	defer w.lock()()
	return w.newLogin(byBot, "xoxb-", bot, scopes).Credentials
}

// Revoke kills a token, so that calls give the error code, such as
// "invalid_auth" or "token_revoked". A session's cookie can still mint another.
func (s *site) Revoke(token, code string) {
	defer s.lock()()
	must(s.logins, "token", token).dead = code
}

func (w *Workspace) newLogin(kind tokenKind, prefix, user string, scopes []string) *login {
	must(w.people, "person", user)
	token := prefix + "1000000001-2000000002-3000000003-" + strings.ToLower(rand.Text())
	l := &login{Credentials: Credentials{Token: token, UserID: user}, workspace: w, kind: kind, scopes: scopes}
	w.logins[token] = l
	return l
}

func (w *Workspace) newSession(user, cookie string) *login {
	l := w.newLogin(bySession, "xoxc-", user, nil)
	l.Cookie, l.EncodedCookie = cookie, url.QueryEscape(cookie)
	w.cookies[l.EncodedCookie] = l
	if w.secondCookie {
		l.SecondCookie = "1700000000"
	}
	return l
}

func newCookie() string { return "xoxd-" + rand.Text() + "+a/b" + rand.Text() + "==" }

func (l *login) may(scope string) bool { return len(l.scopes) == 0 || slices.Contains(l.scopes, scope) }

// problem is the error that a request with this login gets, if any.
func (l *login) problem(r *http.Request) refusal {
	switch {
	case l.dead != "":
		return refusal(l.dead)
	case l.kind == bySession && !l.hasCookies(r):
		return "invalid_auth"
	case !l.expires.IsZero() && !l.workspace.now().Before(l.expires):
		return "token_expired"
	case l.workspace.people[l.UserID].Deactivated:
		return "account_inactive"
	}
	return ""
}

func (l *login) hasCookies(r *http.Request) bool {
	return cookieValue(r, "d") == l.EncodedCookie && (l.SecondCookie == "" || cookieValue(r, "d-s") != "")
}

func cookieValue(r *http.Request, name string) string {
	cookie, err := r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func bearer(r *http.Request) string {
	if token, found := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); found {
		return token
	}
	return ""
}

func (r *request) authTest() (object, error) {
	me := r.people[r.user]
	answer := object{
		"url": r.URL(), "team": r.Name, "team_id": r.TeamID, "user": me.Handle, "user_id": me.ID,
		"is_enterprise_install": false,
	}
	if r.login.kind == byBot {
		answer["bot_id"] = me.BotID
	}
	if r.EnterpriseID != "" {
		answer["enterprise_id"] = r.EnterpriseID
	}
	if r.restricted() {
		answer["team_id"], answer["url"] = r.EnterpriseID, r.organisationURL()
	}
	return answer, nil
}

func (w *Workspace) organisationURL() string { return "https://" + w.Domain + ".enterprise.slack.com/" }

func (r *request) authRevoke() (object, error) {
	if !r.flag("test") {
		r.login.dead = "token_revoked"
	}
	return object{"revoked": !r.flag("test")}, nil
}

// restricted reports whether the caller is a session that its organisation limits.
func (r *request) restricted() bool {
	return r.EnterpriseID != "" && r.login.kind == bySession && !r.switches[LenientEnterprise]
}
