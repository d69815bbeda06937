package slacksim

import (
	"net/http"
	"slices"
	"time"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"
)

// socket is an open websocket. Its queue has no limit, so sending never blocks the workspace.
type socket struct {
	app   *app     // nil for a session's
	queue []string // an empty frame closes the connection
	wake  chan struct{}
}

func (s *socket) send(frame string) {
	s.queue = append(s.queue, frame)
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// hangUp closes the socket once its queue is sent. It gets nothing further.
func (w *Workspace) hangUp(s *socket) {
	s.send("")
	w.sockets = slices.DeleteFunc(w.sockets, func(other *socket) bool { return other == s })
}

// converse upgrades the connection and runs it to its end. Both functions run under the lock.
func (w *Workspace) converse(out http.ResponseWriter, in *http.Request, opened func(*socket), heard func(*socket, gjson.Result)) {
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(out, in, nil)
	if err != nil {
		return
	}
	s := &socket{wake: make(chan struct{}, 1)}
	unlock := w.lock()
	w.sockets = append(w.sockets, s)
	opened(s)
	unlock()

	go w.pump(conn, s)
	for {
		_, frame, err := conn.ReadMessage()
		unlock := w.lock()
		if err != nil {
			w.hangUp(s)
			unlock()
			return
		}
		heard(s, gjson.ParseBytes(frame))
		unlock()
	}
}

func (w *Workspace) pump(conn *websocket.Conn, s *socket) {
	defer func() { _ = conn.Close() }() // the reader learns of it
	pings := time.NewTicker(10 * time.Second)
	defer pings.Stop()
	for {
		select {
		case <-w.closing:
			return
		case <-pings.C:
			_ = conn.WriteMessage(websocket.PingMessage, nil) // a broken connection ends the reader
		case <-s.wake:
		}
		unlock := w.lock()
		frames := s.queue
		s.queue = nil
		unlock()
		for _, frame := range frames {
			if frame == "" || conn.WriteMessage(websocket.TextMessage, []byte(frame)) != nil {
				return
			}
		}
	}
}

// Sockets returns how many websockets are open, of sessions and of Socket Mode.
// One that is counted gets every later event.
func (w *Workspace) Sockets() int {
	defer w.lock()()
	return len(w.sockets)
}

// DropSockets closes every websocket without a word.
func (w *Workspace) DropSockets() {
	defer w.lock()()
	for len(w.sockets) > 0 {
		w.hangUp(w.sockets[0])
	}
}

// SendFrame sends any text, such as {"type":"goodbye"}, on every session's websocket.
func (w *Workspace) SendFrame(frame string) {
	defer w.lock()()
	for _, s := range w.sockets {
		if s.app == nil {
			s.send(frame)
		}
	}
}

func (s *site) socketURL(path string) string { return "ws" + s.origin[len("http"):] + path }

func (r *request) websocketURL() (object, error) {
	address := r.socketURL("/websocket")
	return object{"primary_websocket_url": address, "fallback_websocket_url": address, "routing_context": r.TeamID + "-1", "ttl_seconds": 604800}, nil
}

func (r *request) rtmConnect() (object, error) {
	if r.switches[RefuseRTM] {
		return nil, refusal("enterprise_is_restricted")
	}
	self := object{"id": r.user, "name": r.people[r.user].Handle}
	team := object{"id": r.TeamID, "name": r.Name, "domain": r.Domain}
	return object{"url": r.socketURL("/websocket?token=" + r.login.Token), "team": team, "self": self}, nil
}

func (s *site) serveWebsocket(out http.ResponseWriter, in *http.Request) {
	r := s.newRequest("websocket", in.URL.Query().Get("token"), map[string]string{})
	r.admit(out, in, r.call, func(out http.ResponseWriter) {
		var events *listener
		r.converse(out, in, func(s *socket) {
			switch {
			case r.login == nil || r.login.kind != bySession || r.login.problem(in) != "":
				r.call.Error = "invalid_auth"
				s.send(`{"type":"error","error":{"code":401,"msg":"invalid_auth"}}`)
				r.hangUp(s)
			case !r.switches[SilentWebsocket] && !in.URL.Query().Has("start_args"):
				s.send(`{"type":"hello","fast_reconnect":false}`)
				events = &listener{r.user, func(_ *conversation, event string) { s.send(event) }}
				r.listeners[events] = true
			}
		}, func(s *socket, frame gjson.Result) {
			if events != nil && frame.Get("type").Str == "ping" {
				s.send(encode(object{"type": "pong", "reply_to": frame.Get("id").Value()}))
			}
		})
		defer r.lock()()
		delete(r.listeners, events)
	})
}
