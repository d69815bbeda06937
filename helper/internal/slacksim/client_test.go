package slacksim_test

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"

	"slackhand/helper/internal/slacksim"
)

// office is a workspace with two people in #ops, and a client that is Ana's session.
type office struct {
	client
	ana, bob, ops string
}

func newOffice(t *testing.T, switches ...slacksim.Switch) office {
	t.Helper()
	return furnish(t, slacksim.Start(t, switches...))
}

func furnish(t testing.TB, sim *slacksim.Workspace) office {
	ana, bob := sim.AddPerson("ana"), sim.AddPerson("bob")
	return office{client{t, sim, sim.Session(ana)}, ana, bob, sim.AddChannel("ops", ana, bob)}
}

// client speaks plain HTTP, and shares no code with the product's.
type client struct {
	t     testing.TB
	sim   *slacksim.Workspace
	login slacksim.Credentials
}

func (c client) as(login slacksim.Credentials) client { return client{c.t, c.sim, login} }

type response struct {
	status int
	header http.Header
	body   string
}

// try sends a request with the client's credentials, and follows no redirect.
func (c client) try(method, address, contentType, body string) (response, error) {
	request, err := http.NewRequestWithContext(c.t.Context(), method, address, strings.NewReader(body))
	if err != nil {
		return response{}, err
	}
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("Authorization", "Bearer "+c.login.Token)
	request.Header.Set("Cookie", "d="+c.login.EncodedCookie)
	answer, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return response{}, err
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	return response{answer.StatusCode, answer.Header, string(text)}, err
}

const formType = "application/x-www-form-urlencoded"

func form(pairs ...string) string {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	return values.Encode()
}

func (c client) get(address string) response {
	return value(c.try(http.MethodGet, address, "", ""))
}

func (c client) send(method string, pairs ...string) (response, error) {
	return c.try(http.MethodPost, c.sim.APIURL()+method, formType, form(pairs...))
}

func (c client) call(method string, pairs ...string) gjson.Result {
	return gjson.Parse(value(c.send(method, pairs...)).body)
}

func (c client) ok(method string, pairs ...string) gjson.Result {
	c.t.Helper()
	answer := c.call(method, pairs...)
	if !answer.Get("ok").Bool() {
		c.t.Fatalf("%s: %s", method, answer.Raw)
	}
	return answer
}

func (c client) refused(code, method string, pairs ...string) {
	c.t.Helper()
	if answer := c.call(method, pairs...); answer.Get("error").Str != code {
		c.t.Errorf("%s %v: want %s, got %.300s", method, pairs, code, answer.Raw)
	}
}

func (c client) edge(team, method, body string) gjson.Result {
	return gjson.Parse(value(c.try(http.MethodPost, c.sim.Origin()+"/cache/"+team+"/"+method, "text/plain", body)).body)
}

func value[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// has compares the JSON at a path with its compact text.
func has(t *testing.T, answer gjson.Result, path, want string) {
	t.Helper()
	if got := answer.Get(path).Raw; got != want {
		t.Errorf("%s is %s, want %s in %.600s", path, got, want, answer.Raw)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw %s", what)
		}
	}
}
