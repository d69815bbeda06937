// Package slack is the client of Slack's Web API, file hosts and websocket. It
// paces calls across processes, retries what is safe to retry, renews tokens,
// and hands on Slack's JSON with nothing but the login's own secrets taken
// out. All its errors are faults.
package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/config"
	"slackhand/helper/message"
)

// Options are what a Client is made from.
type Options struct {
	Account account.Account
	// Accounts holds the login, which the client then reads before each call and
	// keeps up to date. With nil, the client has only Account to go by.
	Accounts *account.Store
	Config   config.Config
	Paths    config.Paths
	Getenv   func(string) string
}

// Client talks to Slack as one account. It is safe for concurrent use.
type Client struct {
	network *Network
	pacer   *pacer
	store   *account.Store
	name    string

	hostedLimits config.Hosted

	mutex    sync.Mutex
	unstored account.Account // the login when there is no store
}

// New makes no connection and touches no file.
func New(options Options) (*Client, error) {
	network, err := NewNetwork(options.Config.Slack, options.Getenv)
	if err != nil {
		return nil, err
	}
	return &Client{
		network:  network,
		pacer:    newPacer(options, !network.simulated()),
		store:    options.Accounts,
		name:     options.Account.Name,
		unstored: options.Account,

		hostedLimits: options.Config.Hosted,
	}, nil
}

// Close drops the idle connections. The client remains usable.
func (c *Client) Close() { c.network.Close() }

// Args are a method's arguments. Strings, numbers, booleans and timestamps go
// as they are, and anything else as JSON. "", nil and a zero TS are left out.
type Args map[string]any

func (a Args) encode() (string, error) {
	form := url.Values{}
	for name, value := range a {
		var text string
		if ts, ok := value.(message.TS); ok {
			stamp, _ := ts.MarshalText()
			text = string(stamp)
		} else if reflect.ValueOf(value).Kind() == reflect.String {
			text = fmt.Sprint(value)
		} else if encoded, err := json.Marshal(value); err != nil {
			return "", fault.New(fault.Invalid, "cannot encode the argument %s: %w", name, err)
		} else if string(encoded) != "null" {
			text = string(encoded)
		}
		if text != "" {
			form.Set(name, text)
		}
	}
	return form.Encode(), nil
}

// Call calls a Web API method and returns the whole answer. It waits for a rate
// limit only if that ends before ctx does, and otherwise fails at once with
// fault.RateLimited. A write is never sent again once it may have arrived.
func (c *Client) Call(ctx context.Context, method string, args Args) (gjson.Result, error) {
	reply, err := c.callForm(ctx, method, args)
	return reply.body, bypassIf(undocumented(method) && failureOf(err).misfit, err)
}

func (c *Client) callForm(ctx context.Context, method string, args Args) (answer, error) {
	body, err := args.encode()
	if err != nil {
		return answer{}, err
	}
	return c.call(ctx, method, func(login account.Account) request {
		return request{method: method, url: c.network.apiURL(login) + method, contentType: formType, body: body}
	})
}

// Edge calls a method of the cache that Slack's own client searches, such as
// users/search. It answers browser sessions only.
func (c *Client) Edge(ctx context.Context, method string, body any) (gjson.Result, error) {
	if _, err := c.session(method); err != nil {
		return gjson.Result{}, err
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return gjson.Result{}, fault.New(fault.Invalid, "cannot encode the arguments of %s: %w", method, err)
	}
	reply, err := c.call(ctx, method, func(login account.Account) request {
		address := "https://edgeapi." + domain(login) + "/cache/" + cmp.Or(login.EnterpriseID, login.TeamID) + "/" + method
		return request{method: method, url: address, contentType: "application/json", body: string(encoded)}
	})
	// It is another host, which can be blocked or down while the Web API works.
	return reply.body, bypassIf(!fault.Is(err, fault.RateLimited, fault.AuthFailed), err)
}

// retryPauses are the waits before a read that broke is tried again.
var retryPauses = []time.Duration{100 * time.Millisecond, 400 * time.Millisecond}

func (c *Client) call(ctx context.Context, method string, build func(account.Account) request) (reply answer, err error) {
	ctx, cancel := Bounded(ctx)
	defer cancel()
	patience, pauses := waitLimit(ctx), retryPauses
	for {
		err = c.authorized(ctx, method, patience, func(login account.Account) (err error) {
			reply, err = post(ctx, c.network.as(login.Credentials), build(login))
			// Someone may have pasted the login's secrets into a message. Only a socket's address needs them.
			if method != "rtm.connect" {
				reply.body = gjson.Parse(login.Credentials.Redact(reply.body.Raw))
			}
			return err
		})
		if !failureOf(err).transient || !onlyReads(method) || len(pauses) == 0 || sleep(ctx, pauses[0]) != nil {
			return reply, err
		}
		pauses = pauses[1:]
	}
}

// authorized runs attempt with the current login when the pace allows. It runs
// it again only after Slack has turned it away unperformed: for a rate limit,
// or for a token that could be renewed.
func (c *Client) authorized(ctx context.Context, method string, patience time.Time, attempt func(account.Account) error) error {
	for renewed := false; ; {
		login, err := c.awaitTurn(ctx, method, patience)
		if err != nil {
			return err
		}
		err = attempt(login)
		switch {
		case fault.Is(err, fault.RateLimited):
			err = c.pacer.block(method, fault.From(err).RetryAfter)
		case deadLogin(Code(err)):
			err = c.rejected(ctx, login, Code(err), !renewed)
			renewed = true
		default:
			return err
		}
		if err != nil {
			return err
		}
	}
}

// awaitTurn looks at the login after each wait, in which it may have died.
func (c *Client) awaitTurn(ctx context.Context, method string, patience time.Time) (account.Account, error) {
	for {
		login, err := c.freshLogin(ctx)
		if err != nil {
			return login, err
		}
		if err := ctx.Err(); err != nil {
			return login, networkError(method, err, false)
		}
		wait, err := c.pacer.take(method, isBackground(ctx))
		if err != nil || wait == 0 {
			return login, err
		}
		if wait > time.Until(patience) {
			return login, rateLimited(method, wait)
		}
		_ = sleep(ctx, wait) // the next round notices that ctx has ended
	}
}

// onlyReads goes by Slack's naming. A method that it does not know counts as a write.
func onlyReads(method string) bool {
	verb := method[strings.LastIndexAny(method, "./")+1:]
	switch verb {
	case "list", "info", "history", "replies", "members", "conversations", "search", "test", "counts", "userBoot":
		return true
	}
	return strings.HasPrefix(method, "search.") || strings.HasPrefix(verb, "get") || strings.HasPrefix(verb, "lookup")
}
