package slack

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/net/http/httpproxy"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/build"
	"slackhand/helper/internal/config"
)

const connectTimeout = 10 * time.Second

// Network is the way to Slack's hosts: the proxy, the User-Agent, and
// SLACKHAND_API_URL, which puts one origin in the place of them all.
type Network struct {
	api       *url.URL // SLACKHAND_API_URL, or nil
	userAgent string
	transport *http.Transport
}

// NewNetwork makes no connection.
func NewNetwork(settings config.Slack, getenv func(string) string) (*Network, error) {
	variable := func(name string) string { return cmp.Or(getenv(name), getenv(strings.ToLower(name))) }
	proxy := (&httpproxy.Config{
		HTTPSProxy: cmp.Or(variable("HTTPS_PROXY"), variable("ALL_PROXY")),
		NoProxy:    variable("NO_PROXY"),
	}).ProxyFunc()
	network := &Network{
		userAgent: cmp.Or(strings.Join(strings.Fields(settings.UserAgent), " "), "slackhand/"+build.Version),
		transport: &http.Transport{
			Proxy:                 func(request *http.Request) (*url.URL, error) { return proxy(request.URL) },
			DialContext:           (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSHandshakeTimeout:   connectTimeout,
			ResponseHeaderTimeout: 2 * time.Minute,
			IdleConnTimeout:       time.Minute,
			MaxIdleConnsPerHost:   8,
			ForceAttemptHTTP2:     true,
			HTTP2:                 &http.HTTP2Config{SendPingTimeout: 15 * time.Second}, // notices a connection that died in a laptop's sleep
		},
	}
	if override := strings.TrimSpace(getenv("SLACKHAND_API_URL")); override != "" {
		api, err := url.Parse(override)
		if err != nil || api.User != nil || (!onSlack(api) && !onLoopback(api)) {
			return nil, fault.New(fault.Invalid, "SLACKHAND_API_URL is neither a loopback address nor one of Slack's").
				Then("unset it, or set it as in http://127.0.0.1:PORT/api/")
		}
		network.api = &url.URL{Scheme: api.Scheme, Host: api.Host, Path: cmp.Or(strings.TrimRight(api.Path, "/"), "/api") + "/"}
	}
	return network, nil
}

func encrypted(address *url.URL) bool { return address.Scheme == "https" || address.Scheme == "wss" }

// domainOf returns which of Slack's domains the host is in, or "".
func domainOf(host string) string {
	for _, domain := range []string{"slack.com", "slack-gov.com"} {
		if strings.HasSuffix("."+strings.ToLower(host), "."+domain) {
			return domain
		}
	}
	return ""
}

func onSlack(address *url.URL) bool { return encrypted(address) && domainOf(address.Host) != "" }

func onLoopback(address *url.URL) bool {
	host := address.Hostname()
	return (address.Scheme == "http" || address.Scheme == "https") && (host == "localhost" || net.ParseIP(host).IsLoopback())
}

// simulated reports whether a program on this machine stands in for Slack.
func (n *Network) simulated() bool { return n.api != nil && onLoopback(n.api) }

// Route returns where a request for the address really goes, and whether that
// is Slack, the only place to which credentials may be sent.
func (n *Network) Route(address string) (routed string, isSlack bool) {
	parsed, err := url.Parse(address)
	if err != nil {
		return address, false
	}
	parsed, isSlack = n.route(parsed)
	return parsed.String(), isSlack
}

func (n *Network) route(address *url.URL) (*url.URL, bool) {
	if n.api == nil || (!onSlack(address) && address.Host != n.api.Host) {
		return address, onSlack(address)
	}
	routed := *address
	routed.Scheme, routed.Host = n.api.Scheme, n.api.Host
	if strings.HasPrefix(address.Scheme, "ws") {
		routed.Scheme = strings.Replace(routed.Scheme, "http", "ws", 1)
	}
	return &routed, true
}

// APIURL is the address to which a method's name is appended.
func (n *Network) APIURL() string { return n.apiURL(account.Account{}) }

// apiURL follows Slack's own client in calling a session's workspace host.
func (n *Network) apiURL(login account.Account) string {
	switch {
	case n.api != nil:
		return n.api.String()
	case login.Kind == account.Session && domainOf(login.Host()) != "":
		return "https://" + login.Host() + "/api/"
	}
	return "https://" + domain(login) + "/api/"
}

func domain(login account.Account) string { return cmp.Or(domainOf(login.Host()), "slack.com") }

// HTTP returns a client that follows no redirect and adds no credentials.
func (n *Network) HTTP() *http.Client { return n.as(account.Credentials{}) }

// as returns a client that follows no redirect, and adds the credentials to
// those requests that go to Slack.
func (n *Network) as(credentials account.Credentials) *http.Client {
	return &http.Client{
		Transport:     sender{n, credentials},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Dialer opens websockets through the same proxy.
func (n *Network) Dialer() *websocket.Dialer {
	return &websocket.Dialer{Proxy: n.transport.Proxy, HandshakeTimeout: connectTimeout}
}

// Close drops the idle connections.
func (n *Network) Close() { n.transport.CloseIdleConnections() }

// sender decides for each hop anew whether it gets the credentials.
type sender struct {
	network     *Network
	credentials account.Credentials
}

func (s sender) RoundTrip(original *http.Request) (*http.Response, error) {
	request := original.Clone(original.Context())
	address, isSlack := s.network.route(request.URL)
	request.URL, request.Host = address, ""
	request.Header.Set("User-Agent", s.network.userAgent)
	if isSlack && s.credentials.Token != "" {
		request.Header.Set("Authorization", "Bearer "+s.credentials.Token)
	}
	if isSlack && s.credentials.Cookie != "" {
		request.Header.Set("Cookie", cookieHeader(s.credentials))
	}
	return s.network.transport.RoundTrip(request)
}

func cookieHeader(credentials account.Credentials) string {
	if credentials.CookieS == "" {
		return "d=" + credentials.Cookie
	}
	return "d=" + credentials.Cookie + "; d-s=" + credentials.CookieS
}
