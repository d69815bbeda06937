package slacksim

import (
	"cmp"
	"html/template"
	"net/http"
	"net/url"
	"strings"
)

var pages = template.Must(template.New("").Parse(`
{{define "form"}}<!DOCTYPE html><title>{{.Title}} | slacksim</title><h1>{{.Title}}</h1><p>{{.Problem}}</p>
<form method="post" action="{{.Action}}">
<label>Handle <input id="handle" name="handle" value="{{.Handle}}" autofocus></label>
<button id="submit">Continue</button> <button id="cancel" name="cancel" value="1">Cancel</button>
</form>{{if .Handle}}<script>document.getElementById("submit").click()</script>{{end}}{{end}}
{{define "entering"}}<!DOCTYPE html><title>slacksim</title>
<script>localStorage.setItem({{.Key}}, {{.Config}}); location.replace("/client")</script>{{end}}`))

type form struct{ Title, Action, Handle, Problem string }

func showPage(out http.ResponseWriter, name string, data any) {
	var page strings.Builder
	check(pages.ExecuteTemplate(&page, name, data))
	reply(out, http.StatusOK, htmlType, page.String())
}

// SignInAs makes the sign-in page submit itself as this person, and OAuth's
// consent page approve at once. Without it both wait for a handle: the field
// is #handle, the buttons are #submit and #cancel.
func (w *Workspace) SignInAs(user string) {
	defer w.lock()()
	w.visitor = must(w.people, "person", user).Handle
}

// SignOut ends a browser session: its cookie and every token of it.
func (s *site) SignOut(cookie string) {
	defer s.lock()()
	for _, l := range s.logins {
		if l.kind == bySession && l.Cookie == cookie {
			l.dead = "invalid_auth"
			delete(l.workspace.cookies, l.EncodedCookie)
		}
	}
}

func (s *site) serveSignInPage(out http.ResponseWriter, in *http.Request) {
	defer s.lock()()
	page := form{Title: "Sign in", Action: "/signin"}
	if in.URL.Path == "/signin" {
		page.Handle = s.visitor
	}
	showPage(out, "form", page)
}

// serveSignIn signs the handle in to every workspace that has it, under one cookie.
func (s *site) serveSignIn(out http.ResponseWriter, in *http.Request) {
	handle := in.FormValue("handle")
	defer s.lock()()
	cookie, teams, first, key := newCookie(), object{}, "", "localConfig_v2"
	for _, w := range s.workspaces {
		p := w.personNamed(handle)
		if handle == "" || p == nil || in.FormValue("cancel") != "" {
			continue
		}
		l := w.newSession(p.ID, cookie)
		team := w.teamJSON()
		team["token"], team["user_id"] = l.Token, p.ID
		teams[w.TeamID], first = team, cmp.Or(first, w.TeamID)
		if w.EnterpriseID != "" {
			team["enterprise_api_token"] = w.newSession(p.ID, cookie).Token
			teams[w.EnterpriseID] = object{
				"id": w.EnterpriseID, "name": w.Name, "domain": w.Domain, "url": w.organisationURL(),
				"token": team["enterprise_api_token"], "user_id": p.ID,
			}
		}
		if l.SecondCookie != "" {
			setCookie(out, "d-s", l.SecondCookie)
		}
		if w.switches[LocalConfigV3] {
			key = "localConfig_v3"
		}
	}
	if first == "" {
		showPage(out, "form", form{Title: "Sign in", Action: "/signin", Problem: "Nobody was signed in. Give a member's handle."})
		return
	}
	setCookie(out, "d", url.QueryEscape(cookie))
	showPage(out, "entering", object{"Key": key, "Config": encode(object{"teams": teams, "lastActiveTeamId": first})})
}

func setCookie(out http.ResponseWriter, name, value string) {
	out.Header().Add("Set-Cookie", name+"="+value+"; Path=/; HttpOnly; SameSite=Lax")
}

func serveClient(out http.ResponseWriter, _ *http.Request) {
	reply(out, http.StatusOK, htmlType, "<!DOCTYPE html><title>slacksim</title><h1>You are signed in</h1>")
}

// serveMinting gives a new token for a cookie, in the first workspace that knows it.
func (s *site) serveMinting(out http.ResponseWriter, in *http.Request) {
	unlock := s.lock()
	w := s.workspaces[0]
	var old *login
	for _, candidate := range s.workspaces {
		if l := candidate.cookies[cookieValue(in, "d")]; l != nil && old == nil {
			w, old = candidate, l
		}
	}
	unlock()
	w.admit(out, in, &Call{Method: "ssb/redirect"}, func(out http.ResponseWriter) {
		defer w.lock()()
		switch {
		case w.switches[RefuseMinting]:
			reply(out, http.StatusForbidden, htmlType, "<!DOCTYPE html><title>Forbidden | slacksim</title>")
		case old == nil || !old.hasCookies(in):
			http.Redirect(out, in, "/?redir=%2Fssb%2Fredirect", http.StatusFound)
		default:
			boot := encode(object{"api_token": w.newSession(old.UserID, old.Cookie).Token, "team_id": w.TeamID, "user_id": old.UserID})
			reply(out, http.StatusOK, htmlType, "<!DOCTYPE html><title>slacksim</title><script>var boot_data = "+boot+";</script>")
		}
	})
}
