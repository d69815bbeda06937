package slack

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/config"
)

func network(t *testing.T, variables ...string) *Network {
	built, err := NewNetwork(config.Slack{}, environment(variables...))
	check(t, err)
	return built
}

func TestWhichHostsAreSlacks(t *testing.T) {
	for address, want := range map[string]bool{
		"https://slack.com/x": true, "https://FILES.slack.com/x": true, "wss://wss-primary.slack.com/": true, "https://a.slack-gov.com/": true,
		"http://slack.com/": false, "https://notslack.com/": false, "https://slack.com.example.org/": false, "https://slack.com:8443/": false,
		"https://slack.com@example.org/": false, "https://example.org/slack.com": false, "http://127.0.0.1:1/": false, "%": false,
	} {
		if routed, got := network(t).Route(address); got != want || routed != address {
			t.Errorf("%s: got %s, %t", address, routed, got)
		}
	}
}

func TestOneOriginStandsForEveryHost(t *testing.T) {
	standIn := network(t, "SLACKHAND_API_URL", "http://127.0.0.1:9")
	for address, want := range map[string]string{
		"https://files.slack.com/a?b=c": "http://127.0.0.1:9/a?b=c", "wss://wss-primary.slack.com/": "ws://127.0.0.1:9/",
		"http://127.0.0.1:9/a": "http://127.0.0.1:9/a", "http://127.0.0.1:10/a": "", "https://example.org/": "",
	} {
		if routed, isSlack := standIn.Route(address); isSlack != (want != "") || isSlack && routed != want {
			t.Errorf("%s: got %s, %t", address, routed, isSlack)
		}
	}
	if got := standIn.APIURL(); got != "http://127.0.0.1:9/api/" {
		t.Errorf("the API is at %s", got)
	}
	for _, bad := range []string{"https://example.org/api/", "http://slack.com/api/", "127.0.0.1:9", "http://127.0.0.1.example.org/", "http://a:b@127.0.0.1/"} {
		_, err := NewNetwork(config.Slack{}, environment("SLACKHAND_API_URL", bad))
		wantFault(t, err, fault.Invalid, "SLACKHAND_API_URL")
	}
}

func TestAPIHost(t *testing.T) {
	for want, login := range map[string]account.Account{
		"https://acme.enterprise.slack.com/api/": {Kind: account.Session, URL: "https://acme.enterprise.slack.com/"},
		"https://slack-gov.com/api/":             {Kind: account.User, URL: "https://acme.slack-gov.com/"},
		"https://slack.com/api/":                 {Kind: account.Session, URL: "https://example.org/"},
	} {
		if got := network(t).apiURL(login); got != want {
			t.Errorf("%s: got %s", login.URL, got)
		}
	}
}

func TestProxyVariables(t *testing.T) {
	const proxy = "http://127.0.0.1:3128"
	request := &http.Request{URL: &url.URL{Scheme: "https", Host: "acme.slack.com"}}
	for _, variable := range []string{"HTTPS_PROXY", "https_proxy", "ALL_PROXY"} {
		if got, err := network(t, variable, proxy).Dialer().Proxy(request); err != nil || got.String() != proxy {
			t.Errorf("%s: got %v, %v", variable, got, err)
		}
	}
	if got, _ := network(t, "HTTPS_PROXY", proxy, "no_proxy", ".slack.com").transport.Proxy(request); got != nil {
		t.Errorf("no_proxy is ignored: %v", got)
	}
}

func TestCredentialsStayWithSlackOnEveryHop(t *testing.T) {
	var visits atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visits.Add(1)
		_, _ = io.WriteString(w, "content"+r.Header.Get("Authorization")+r.Header.Get("Cookie")+r.Referer())
	}))
	defer elsewhere.Close()
	client := scripted(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Cookie") != "d=xoxd-secret":
			http.Error(w, "", http.StatusBadRequest)
		case r.URL.Path == "/first":
			http.Redirect(w, r, "/second", http.StatusFound)
		case r.URL.Path == "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		default:
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		}
	}).client()

	if got, err := download(t, client, "https://files.slack.com/first"); err != nil || got != "content" {
		t.Errorf("got %q, %v", got, err)
	}
	_, err := download(t, client, "https://files.slack.com/loop")
	wantFault(t, err, fault.Unavailable, "more than 10 times")
	_, err = download(t, client, elsewhere.URL)
	wantFault(t, err, fault.Invalid, "not one of Slack's")
	wantFault(t, client.Upload(t.Context(), elsewhere.URL, strings.NewReader("x"), 1), fault.Invalid, "not one of Slack's")
	_, err = client.Call(t.Context(), "auth.test", nil)
	wantFault(t, err, fault.Unavailable, "HTTP 307")
	if visits.Load() != 1 {
		t.Errorf("the other host had %d visits", visits.Load())
	}
}

func download(t *testing.T, client *Client, address string) (string, error) {
	response, err := client.Download(t.Context(), address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return string(content), err
}
