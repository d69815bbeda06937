package slacksim_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	mcpclient "github.com/mark3labs/mcp-go/client"

	"slackhand/helper/internal/slacksim"
)

func TestSignInGivesOneCookieForAllWorkspaces(t *testing.T) {
	o := newOffice(t)
	o.sim.AddWorkspace(slacksim.Options{Domain: "beta", Enterprise: true}).AddPerson("bob")
	page := value(o.try(http.MethodPost, o.sim.Origin()+"/signin", formType, "handle=bob"))
	cookie := value(http.ParseSetCookie(page.header.Get("Set-Cookie")))
	equal(t, cookie.HttpOnly, true)
	stored := regexp.MustCompile(`setItem\("localConfig_v2", (".*")\);`).FindStringSubmatch(page.body)[1]
	tokens := gjson.Get(gjson.Parse(stored).Str, "teams.@values.#.token").Array()
	equal(t, len(tokens), 3)
	for _, token := range tokens {
		has(t, o.as(slacksim.Credentials{Token: token.Str, EncodedCookie: cookie.Value}).ok("auth.test"), "user", `"bob"`)
	}
}

func TestCookieMintsUntilSignOut(t *testing.T) {
	o := newOffice(t)
	address := o.sim.Origin() + "/ssb/redirect"
	o.sim.Revoke(o.login.Token, "invalid_auth")
	o.refused("invalid_auth", "auth.test")
	o.login.Token = regexp.MustCompile(`"api_token":"(xoxc-[^"]+)"`).FindStringSubmatch(o.get(address).body)[1]
	o.ok("auth.test")
	o.sim.SignOut(o.login.Cookie)
	o.refused("invalid_auth", "auth.test")
	equal(t, o.get(address).status, http.StatusFound)
	o.sim.Set(slacksim.RefuseMinting, true)
	equal(t, o.get(address).status, http.StatusForbidden)
}

func TestOAuth(t *testing.T) {
	o := newOffice(t, slacksim.LocalhostOnly)
	o.sim.SignInAs(o.bob)
	verifier, back := oauth2.GenerateVerifier(), "http://localhost:3118/callback"
	authorize := func(back string) response {
		return o.get(o.sim.Origin() + "/oauth/v2/authorize?" + form("client_id", "1.2", "user_scope", "users:read,chat:write", "state", "s",
			"redirect_uri", back, "code_challenge", oauth2.S256ChallengeFromVerifier(verifier), "code_challenge_method", "S256"))
	}
	exchange := func(verifier string) gjson.Result {
		code := value(url.Parse(authorize(back).header.Get("Location"))).Query().Get("code")
		return o.call("oauth.v2.access", "client_id", "1.2", "code", code, "code_verifier", verifier, "redirect_uri", back)
	}
	equal(t, authorize("http://127.0.0.1:3118/callback").status, http.StatusBadRequest)
	has(t, exchange("wrong"), "error", `"invalid_code_verifier"`)

	granted := exchange(verifier).Get("authed_user")
	has(t, granted, "[scope,expires_in]", `["users:read,chat:write",43200]`)
	first := o.as(slacksim.Credentials{Token: granted.Get("access_token").Str})
	has(t, first.ok("auth.test"), "user", `"bob"`)
	o.sim.Advance(12 * time.Hour)
	first.refused("token_expired", "auth.test")

	refresh := []string{"client_id", "1.2", "grant_type", "refresh_token", "refresh_token", granted.Get("refresh_token").Str}
	o.as(slacksim.Credentials{Token: o.ok("oauth.v2.access", refresh...).Get("access_token").Str}).ok("auth.test")
	o.refused("invalid_refresh_token", "oauth.v2.access", refresh...)

	o.sim.Set(slacksim.NoRotation, true)
	has(t, exchange(verifier), "authed_user.[token_type,refresh_token]", `["user"]`)
}

func TestHostedTools(t *testing.T) {
	o := newOffice(t)
	equal(t, value(o.try(http.MethodPost, o.sim.Origin()+"/mcp", "application/json", "{}")).status, http.StatusUnauthorized)

	header := map[string]string{"Authorization": "Bearer " + o.sim.UserToken(o.ana).Token}
	hosted := value(mcpclient.NewStreamableHttpClient(o.sim.Origin()+"/mcp", transport.WithHTTPHeaders(header)))
	defer hosted.Close()
	value(hosted.Initialize(t.Context(), mcp.InitializeRequest{}))
	o.sim.AddHostedTool(slacksim.HostedTool{Name: "extra", Result: "fixed"})
	equal(t, len(value(hosted.ListTools(t.Context(), mcp.ListToolsRequest{})).Tools), 6)
	call := func(name string, args map[string]any) string {
		result := value(hosted.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: name, Arguments: args}}))
		return mcp.GetTextFromContent(result.Content[0])
	}
	call("slack_send_message", map[string]any{"channel_id": o.ops, "message": "hosted"})
	if text := call("slack_read_channel", map[string]any{"channel_id": o.ops}); !strings.Contains(text, "hosted") {
		t.Errorf("read %s", text)
	}
	equal(t, []int{len(o.sim.Writes()), o.sim.Count("mcp/slack_*")}, []int{1, 2})
	equal(t, call("extra", nil), "fixed")
}
