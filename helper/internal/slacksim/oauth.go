package slacksim

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	accessLifetime  = 12 * time.Hour
	refreshLifetime = 30 * 24 * time.Hour
)

// grant is a person's consent to an app, from the code to the last refresh.
type grant struct {
	workspace                     *Workspace
	user                          string
	scopes                        []string
	clientID, redirect, challenge string
	access                        []*login // oldest first
}

// ExpiringToken gives an OAuth user token that lasts so long, with a refresh
// token that works once, under any client ID. No scopes means all of them.
func (w *Workspace) ExpiringToken(user string, lifetime time.Duration, scopes ...string) Credentials {
	defer w.lock()()
	return (&grant{workspace: w, user: user, scopes: scopes}).rotate(lifetime).Credentials
}

// rotate issues the next pair of tokens. Only two access tokens stay alive.
func (g *grant) rotate(lifetime time.Duration) *login {
	w := g.workspace
	access, refresh := w.newLogin(byUser, "xoxe.xoxp-1-", g.user, g.scopes), w.newLogin(byRefresh, "xoxe-1-", g.user, nil)
	access.expires, access.RefreshToken = w.now().Add(lifetime), refresh.Token
	refresh.expires, refresh.grant = w.now().Add(refreshLifetime), g
	if g.access = append(g.access, access); len(g.access) > 2 {
		g.access[0].dead, g.access = "token_revoked", g.access[1:]
	}
	return access
}

func (s *site) serveAuthorize(out http.ResponseWriter, in *http.Request) {
	query, handle := in.URL.Query(), in.PostFormValue("handle")
	w := s.workspace(query.Get("team"))
	defer s.lock()()
	scopes := query.Get("user_scope")
	if in.PathValue("flow") == "v2_user" {
		scopes = query.Get("scope")
	}
	back, err := url.Parse(query.Get("redirect_uri"))
	problem := ""
	switch {
	case query.Get("client_id") == "":
		problem = "invalid_client_id"
	case err != nil || back.Hostname() != "localhost" && (back.Hostname() != "127.0.0.1" || w.switches[LocalhostOnly]):
		problem = "bad_redirect_uri"
	case scopes == "" || in.PathValue("flow") == "v2" && query.Get("scope") != "":
		problem = "invalid_scope: a desktop app asks for user scopes, and only for those"
	case query.Get("code_challenge") == "" || query.Get("code_challenge_method") != "S256":
		problem = "invalid_code_challenge"
	}
	if problem != "" {
		http.Error(out, problem, http.StatusBadRequest)
		return
	}
	answer := url.Values{"state": {query.Get("state")}}
	handle = cmp.Or(handle, s.visitor)
	switch p := w.personNamed(handle); {
	case in.PostFormValue("cancel") != "":
		answer.Set("error", "access_denied")
	case handle == "" || p == nil:
		showPage(out, "form", form{Title: "Allow the app to use " + w.Name, Action: in.URL.RequestURI()})
		return
	default:
		code := rand.Text()
		answer.Set("code", code)
		s.codes[code] = &grant{
			workspace: w, user: p.ID, scopes: strings.FieldsFunc(scopes, func(c rune) bool { return c == ',' || c == ' ' }),
			clientID: query.Get("client_id"), redirect: query.Get("redirect_uri"), challenge: query.Get("code_challenge"),
		}
	}
	back.RawQuery = answer.Encode()
	http.Redirect(out, in, back.String(), http.StatusFound)
}

func (r *request) oauthAccess() (object, error) {
	refreshing := r.arg("grant_type") == "refresh_token"
	redeem := r.redeemCode
	if refreshing {
		redeem = r.redeemRefreshToken
	}
	g, err := redeem()
	if err != nil {
		return nil, err
	}
	w, scope := g.workspace, strings.Join(g.scopes, ",")
	user := object{"id": g.user, "scope": scope}
	answer := object{"app_id": appID, "team": object{"id": w.TeamID, "name": w.Name}, "enterprise": nil, "authed_user": user}
	if w.EnterpriseID != "" {
		answer["enterprise"] = object{"id": w.EnterpriseID, "name": w.Name}
	}
	holder := answer
	if r.call.Method == "oauth.v2.access" && (!refreshing || w.switches[NestedRefresh]) {
		holder = user
	}
	holder["token_type"], holder["scope"] = "user", scope
	if !refreshing && w.switches[NoRotation] {
		holder["access_token"] = w.newLogin(byUser, "xoxp-", g.user, g.scopes).Token
		return answer, nil
	}
	access := g.rotate(accessLifetime)
	holder["access_token"], holder["refresh_token"], holder["expires_in"] = access.Token, access.RefreshToken, accessLifetime.Seconds()
	return answer, nil
}

func (r *request) redeemCode() (*grant, error) {
	g, digest := r.codes[r.arg("code")], sha256.Sum256([]byte(r.arg("code_verifier")))
	delete(r.codes, r.arg("code"))
	switch {
	case g == nil:
		return nil, refusal("invalid_code")
	case g.clientID != r.arg("client_id"):
		return nil, refusal("invalid_client_id")
	case g.redirect != r.arg("redirect_uri"):
		return nil, refusal("bad_redirect_uri")
	case g.challenge != base64.RawURLEncoding.EncodeToString(digest[:]):
		return nil, refusal("invalid_code_verifier")
	}
	return g, nil
}

func (r *request) redeemRefreshToken() (*grant, error) {
	l := r.logins[r.arg("refresh_token")]
	switch {
	case l == nil || l.grant == nil || l.dead != "" || !r.now().Before(l.expires):
		return nil, refusal("invalid_refresh_token")
	case r.arg("client_id") == "" || l.grant.clientID != "" && l.grant.clientID != r.arg("client_id"):
		return nil, refusal("invalid_client_id")
	}
	l.dead = "token_revoked"
	return l.grant, nil
}
