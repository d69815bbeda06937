package slack

import (
	"context"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
)

const (
	theSocket    = "the websocket"
	pingInterval = 10 * time.Second
	silenceLimit = 35 * time.Second
	firstPause   = 250 * time.Millisecond
	longestPause = 2 * time.Minute
)

// Listen hands each event of a browser session's websocket to handle, one at a
// time, and reconnects whenever the socket is lost. Events in between are
// missed, so each connection begins with {"type":"hello"}. It returns when ctx
// ends, when the login dies, or when Slack offers this login no socket (Refused).
func (c *Client) Listen(ctx context.Context, handle func(event gjson.Result)) error {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		socket, secrets, err := c.connect(ctx)
		if err == nil {
			c.receive(ctx, socket, secrets, handle)
		} else if !fault.Is(err, fault.Unavailable, fault.RateLimited) {
			return err
		}
		if err == nil && time.Since(began) > silenceLimit {
			pause = firstPause
		}
		if err := sleep(ctx, pause); err != nil {
			return networkError(theSocket, err, false)
		}
	}
}

func (c *Client) connect(ctx context.Context) (*websocket.Conn, account.Credentials, error) {
	address, login, err := c.socketAddress(ctx)
	if err != nil {
		return nil, login.Credentials, err
	}
	address, isSlack := c.network.Route(address)
	if !isSlack {
		return nil, login.Credentials, fault.New(fault.Invalid, "the address for %s is not one of Slack's", theSocket)
	}
	header := http.Header{"Cookie": {cookieHeader(login.Credentials)}, "User-Agent": {c.network.userAgent}}
	socket, response, err := c.network.Dialer().DialContext(ctx, address, header)
	if response != nil {
		_ = response.Body.Close()
	}
	if err != nil {
		return nil, login.Credentials, networkError(theSocket, err, false)
	}
	return socket, login.Credentials, nil
}

// socketAddress returns an address that holds the token.
func (c *Client) socketAddress(ctx context.Context) (string, account.Account, error) {
	login, err := c.session(theSocket)
	if err != nil {
		return "", login, err
	}
	reply, err := c.Call(ctx, "client.getWebSocketURL", nil)
	if Refused(err) {
		reply, err = c.Call(ctx, "rtm.connect", nil)
	}
	if err != nil {
		return "", login, err
	}
	login, err = c.login() // the call may have renewed the token
	address, malformed := url.Parse(reply.Get("primary_websocket_url").Str)
	if malformed != nil || address.Host == "" {
		return reply.Get("url").Str, login, err
	}
	query := address.Query()
	query.Set("token", login.Credentials.Token)
	query.Set("gateway_server", reply.Get("routing_context").Str)
	address.RawQuery = query.Encode()
	return address.String(), login, err
}

// receive returns when the socket is of no more use.
func (c *Client) receive(ctx context.Context, socket *websocket.Conn, secrets account.Credentials, handle func(gjson.Result)) {
	ctx, cancel := context.WithCancel(ctx)
	var pinger sync.WaitGroup
	defer pinger.Wait()
	defer cancel()
	pinger.Go(func() { c.keepAlive(ctx, socket) })

	socket.SetReadLimit(maxAnswerBytes)
	for deadline := time.Now().Add(connectTimeout); socket.SetReadDeadline(deadline) == nil; {
		_, frame, err := socket.ReadMessage()
		if err != nil {
			return
		}
		event := gjson.Parse(secrets.Redact(string(frame)))
		switch event.Get("type").Str {
		case "goodbye", "error":
			return
		case "pong", "reconnect_url", "":
		default:
			handle(event)
		}
		deadline = time.Now().Add(silenceLimit)
	}
}

// keepAlive closes the socket when ctx or the login ends, and pings until then.
func (c *Client) keepAlive(ctx context.Context, socket *websocket.Conn) {
	defer socket.Close()
	for id := 1; sleep(ctx, pingInterval) == nil; id++ {
		if _, err := c.session(theSocket); err != nil {
			return
		}
		if socket.SetWriteDeadline(time.Now().Add(connectTimeout)) != nil || socket.WriteJSON(Args{"type": "ping", "id": id}) != nil {
			return
		}
	}
}
