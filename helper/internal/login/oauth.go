package login

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/plaintext"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

var clientIDForm = plaintext.Pattern(`^[0-9]+\.[0-9]+$`)

// OAuth signs in through the user's own Slack app, with PKCE and no client
// secret. An empty clientID means the one in the settings, or of an earlier login.
func (f Flow) OAuth(ctx context.Context, clientID string) (Result, error) {
	clientID, err := f.clientID(clientID)
	if err != nil {
		return Result{}, err
	}
	network, err := f.network()
	if err != nil {
		return Result{}, err
	}
	defer network.Close()
	callback, err := listenForCallback(f.settings.Login.OAuthPort)
	if err != nil {
		return Result{}, err
	}
	defer callback.close()

	login := account.Account{Kind: account.User, Credentials: account.Credentials{ClientID: clientID}}
	page, scopeKey := "https://slack.com/oauth/v2/authorize", "user_scope"
	if f.settings.Hosted.Enabled { // the hosted MCP server has a flow of its own
		page, scopeKey, login.Credentials.GrantMethod = "https://slack.com/oauth/v2_user/authorize", "scope", "oauth.v2.user.access"
	}
	verifier := oauth2.GenerateVerifier()
	page, _ = network.Route(page + "?" + url.Values{
		"client_id": {clientID}, scopeKey: {strings.Join(f.scopes(), ",")}, "redirect_uri": {callback.address}, "state": {callback.state},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(verifier)}, "code_challenge_method": {"S256"},
	}.Encode())
	f.Say("Approve slackhand in your browser. If no window opens, visit:\n" + page)
	f.show(page)

	code, err := callback.wait(ctx, f.settings.Login.Timeout)
	if err != nil {
		return Result{}, err
	}
	err = network.Grant(ctx, &login, slack.Args{"code": code, "code_verifier": verifier, "redirect_uri": callback.address})
	if fault.Is(err, fault.Invalid) {
		return Result{}, fault.From(err).Then("check that the app has PKCE on and the redirect URL %s, then try again", callback.address)
	} else if err != nil {
		return Result{}, err
	}
	return f.admit(ctx, []candidate{{Account: login}})
}

func (f Flow) clientID(given string) (string, error) {
	clientID := message.Trim(cmp.Or(given, f.settings.Login.OAuthClientID))
	stored, err := f.teams.Accounts.List()
	if err != nil {
		return "", err
	}
	for _, earlier := range stored {
		if clientID == "" && (f.workspace == "" || f.workspace == earlier.Name) {
			clientID = earlier.Credentials.ClientID
		}
	}
	switch {
	case clientID == "":
		return "", fault.New(fault.AuthFailed, "OAuth needs a Slack app of your own").
			Then("create it from this link, then run `slackhand login --oauth --client-id ID` with the Client ID under Basic Information:\n%s", f.appLink())
	case !clientIDForm().MatchString(clientID):
		return "", fault.New(fault.Invalid, "that is not a Client ID, which looks like 1234567890.1234567890123").
			Then("copy it from the app's Basic Information; the App ID and the Client Secret are other things")
	}
	return clientID, nil
}

// show opens a page in the person's everyday browser, where there is one.
func (f Flow) show(page string) {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	program := findProgram(cmp.Or(f.settings.Login.Browser, opener), f.teams.Getenv)
	if program == "" || f.settings.Login.Browser == "" && !hasDisplay(f.teams.Getenv) {
		return
	}
	if command := exec.Command(program, page); command.Start() == nil {
		go func() { _ = command.Wait() }()
	}
}

// callback is the loopback server to which Slack sends the browser back.
type callback struct {
	address string
	state   string
	server  *http.Server
	answers chan url.Values
}

func redirectURL(port int) string { return fmt.Sprintf("http://localhost:%d/callback", port) }

func listenForCallback(port int) (*callback, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, fault.New(fault.Unavailable, "cannot wait for Slack's answer: %w", err).
			Then("end the program that uses the port, or change login.oauth_port and the app's redirect URL")
	}
	port = listener.Addr().(*net.TCPAddr).Port
	c := &callback{address: redirectURL(port), state: rand.Text(), answers: make(chan url.Values, 1)}
	c.server = &http.Server{Handler: c, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = c.server.Serve(listener) }()
	// A browser may take localhost for ::1, which not every machine has.
	if second, err := net.Listen("tcp", net.JoinHostPort("::1", strconv.Itoa(port))); err == nil {
		go func() { _ = c.server.Serve(second) }()
	}
	return c, nil
}

// ServeHTTP ignores what lacks the state, so that no other page can end or steer the sign-in.
func (c *callback) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	query := request.URL.Query()
	if request.URL.Path != "/callback" || subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(c.state)) != 1 {
		http.Error(response, "This does not belong to the sign-in that slackhand is waiting for.", http.StatusBadRequest)
		return
	}
	response.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = fmt.Fprintln(response, "slackhand has Slack's answer. You can close this tab and return to your terminal.")
	select {
	case c.answers <- query:
	default:
	}
}

func (c *callback) wait(ctx context.Context, timeout time.Duration) (code string, err error) {
	select {
	case answer := <-c.answers:
		if code = answer.Get("code"); code == "" {
			return "", fault.New(fault.AuthFailed, "Slack did not grant access (%.80q)", answer.Get("error")).
				Then("try again and choose Allow; an admin may have to approve the app first")
		}
		return code, nil
	case <-time.After(timeout):
		return "", fault.New(fault.AuthFailed, "nobody approved within %s", timeout).Then("try again, or raise login.timeout")
	case <-ctx.Done():
		return "", fault.New(fault.Unavailable, "the sign-in was cancelled: %w", ctx.Err())
	}
}

// close lets the browser get its page first.
func (c *callback) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	if c.server.Shutdown(ctx) != nil {
		_ = c.server.Close()
	}
}
