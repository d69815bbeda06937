package workspace_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"slackhand/helper/workspace"
)

func TestPublicMethodsServeWhenUndocumentedOnesChange(t *testing.T) {
	answering := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
	}
	for name, changed := range map[string]http.HandlerFunc{
		"gone":            http.NotFound,
		"other arguments": answering(`{"ok":false,"error":"invalid_arguments"}`),
		"another shape":   answering(`{"ok":true,"data":{}}`),
	} {
		t.Run(name, func(t *testing.T) {
			o := newOffice(t, session)
			o.missSome()
			proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(o.sim.Origin()))(t))
			slack := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.HasPrefix(r.URL.Path, "/cache/") || strings.HasPrefix(r.URL.Path, "/api/client.") {
					changed(w, r)
				} else {
					proxy.ServeHTTP(w, r)
				}
			}))
			defer slack.Close()
			o.home.Env["SLACKHAND_API_URL"] = slack.URL + "/api/"

			wantEqual(t, lines(o.read(t, "news").Messages), []string{"bob: read", "bob: fresh"})
			wantEqual(t, lines(o.read(t, "@ana").Messages), []string{"ana: hi"})
			wantEqual(t, summary(must(o.CatchUp(t.Context(), workspace.CatchUpRequest{}))(t)), missed)
			o.wantNoListing(t)
		})
	}
}
