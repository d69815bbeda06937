package slacksim

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// request is one call of a method. Its handler runs under the lock.
type request struct {
	*Workspace
	method method
	call   *Call
	login  *login
	user   string
}

// refusal is one of Slack's error codes.
type refusal string

func (r refusal) Error() string { return string(r) }

// invalid is invalid_arguments with its explanation.
type invalid string

func (invalid) Error() string { return "invalid_arguments" }

// missingScope names the scope that a call needs.
type missingScope string

func (missingScope) Error() string { return "missing_scope" }

func (s *site) serveAPI(out http.ResponseWriter, in *http.Request) {
	name := in.PathValue("method")
	args := map[string]string{}
	if strings.HasPrefix(in.Header.Get("Content-Type"), "application/json") {
		// Slack does not look at the JSON body of a method that takes only forms.
		if body := jsonArgs(in); s.methods[name].traits&takesJSON != 0 {
			args = body
			delete(args, "token")
		}
	}
	in.FormValue("token") // parses either kind of form
	for key := range in.Form {
		args[key] = in.Form.Get(key)
	}
	if client, _, found := in.BasicAuth(); found {
		args["client_id"] = client
	}
	s.serveMethod(out, in, name, args)
}

func (s *site) serveEdge(out http.ResponseWriter, in *http.Request) {
	s.serveMethod(out, in, "edge/"+in.PathValue("method"), jsonArgs(in))
}

func jsonArgs(in *http.Request) map[string]string {
	body, _ := io.ReadAll(in.Body) // a body cut short lacks its arguments, and is refused for that
	return stringFields(gjson.ParseBytes(body))
}

func stringFields(fields gjson.Result) map[string]string {
	args := map[string]string{}
	for key, value := range fields.Map() {
		args[key] = value.String()
	}
	return args
}

func (s *site) serveMethod(out http.ResponseWriter, in *http.Request, name string, args map[string]string) {
	token := cmp.Or(args["token"], bearer(in))
	delete(args, "token")
	r := s.newRequest(name, token, args)
	r.admit(out, in, r.call, func(out http.ResponseWriter) {
		if r.login != nil && len(r.login.scopes) > 0 {
			out.Header().Set("X-OAuth-Scopes", strings.Join(r.login.scopes, ","))
		}
		reply(out, http.StatusOK, jsonType, r.answer(in, token))
	})
}

// newRequest finds the token's workspace. The first one gets the calls of unknown tokens.
func (s *site) newRequest(name, token string, args map[string]string) *request {
	defer s.lock()()
	r := &request{Workspace: s.workspaces[0], method: s.methods[name], login: s.logins[token]}
	if r.login != nil {
		r.Workspace, r.user = r.login.workspace, r.login.UserID
	}
	r.call = &Call{Method: name, Args: args, User: r.user, Write: r.method.traits&writes != 0}
	return r
}

func (r *request) answer(in *http.Request, token string) string {
	defer r.lock()()
	r.sendDue()
	var answer object
	err := cmp.Or(r.authorize(in, token), r.checkArgs())
	if err == nil {
		answer, err = r.method.handle(r)
	}
	if err == nil {
		answer["ok"] = true
		return encode(answer)
	}
	r.call.Error = err.Error()
	answer = object{"ok": false, "error": err.Error()}
	if detail, ok := errors.AsType[invalid](err); ok {
		answer["response_metadata"] = object{"messages": []string{"[ERROR] " + string(detail)}}
	}
	if scope, ok := errors.AsType[missingScope](err); ok {
		answer["needed"], answer["provided"] = string(scope), strings.Join(r.login.scopes, ",")
	}
	return encode(answer)
}

func (r *request) authorize(in *http.Request, token string) error {
	m := r.method
	switch {
	case m.handle == nil, m.tokens == bySession && m.traits&documented == 0 && r.switches[RefuseClientMethods]:
		return refusal("unknown_method")
	case m.tokens == byNobody:
		return nil
	case token == "":
		return refusal("not_authed")
	case r.login == nil:
		return refusal("invalid_auth")
	case r.login.problem(in) != "":
		return r.login.problem(in)
	case m.tokens&r.login.kind == 0, r.login.kind == bySession && r.keptFromSessions(r.call.Method):
		return refusal("not_allowed_token_type")
	case m.traits&listing != 0 && r.restricted():
		return refusal("enterprise_is_restricted")
	case in.PathValue("team") != "" && in.PathValue("team") != cmp.Or(r.EnterpriseID, r.TeamID):
		return refusal("team_not_found")
	case m.scope != "" && m.scope[0] != '*' && !r.login.may(m.scope):
		return missingScope(m.scope)
	}
	return nil
}

func (r *request) checkArgs() error {
	if r.method.handle == nil {
		return nil
	}
	known := strings.Fields(r.method.args)
	session := r.login == nil || r.login.kind == bySession
	for _, name := range slices.Sorted(maps.Keys(r.call.Args)) {
		if !slices.Contains(known, name) && !slices.Contains(known, name+"!") && (!session || !slices.Contains(known, "~"+name)) {
			r.call.UnknownArgument = name
			return invalid("unknown argument: " + name)
		}
	}
	for _, name := range known {
		if name, required := strings.CutSuffix(name, "!"); required && r.arg(name) == "" {
			return invalid("missing required field: " + name)
		}
	}
	return nil
}

func (r *request) arg(name string) string { return r.call.Args[name] }

func (r *request) flag(name string) bool { return r.arg(name) == "true" || r.arg(name) == "1" }

func (r *request) json(name string) gjson.Result {
	if !gjson.Valid(r.arg(name)) {
		return gjson.Result{}
	}
	return gjson.Parse(r.arg(name))
}

// number reads a positive argument, which Slack caps without complaint.
func (r *request) number(name string, usual, most int) int {
	if n, err := strconv.Atoi(r.arg(name)); err == nil && n > 0 {
		return min(n, most)
	}
	return usual
}

// channel finds a conversation that the caller can see, and has the scope for.
func (r *request) channel(id string) (*conversation, error) {
	c := r.conversations[id]
	if c == nil || !c.visibleTo(r.user) {
		return nil, refusal("channel_not_found")
	}
	return c, r.needScope(kindNames[c.Kind].scope)
}

// needScope checks a method's scope that depends on the kind of conversation.
func (r *request) needScope(kind string) error {
	suffix, depends := strings.CutPrefix(r.method.scope, "*")
	if !depends || r.login.may(kind+suffix) || kind+suffix == "channels:write" && r.login.may("channels:manage") {
		return nil
	}
	return missingScope(kind + suffix)
}
