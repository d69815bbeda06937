package slacksim

import (
	"cmp"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"
)

// FaultKind is a way for a call to go wrong.
type FaultKind string

// The kinds of fault. Those named After strike once the call has had its effect.
const (
	RateLimit        FaultKind = "ratelimited" // 429, with Retry-After unless that is zero
	Latency          FaultKind = "latency"     // the right answer after Delay
	Hang             FaultKind = "hang"        // no answer until the client gives up or ClearFaults drops it
	HangAfter        FaultKind = "hang_after"
	Drop             FaultKind = "drop" // the connection closes without an answer
	DropAfter        FaultKind = "drop_after"
	ServerError      FaultKind = "server_error" // 503 with an HTML page
	ServerErrorAfter FaultKind = "server_error_after"
	SignInPage       FaultKind = "sign_in_page" // 200 with a sign-in form, and no redirect before it
	Forbidden        FaultKind = "forbidden"    // 403 with an HTML page
	SlackError       FaultKind = "slack_error"  // 200 with ok false and the Code
)

// Fault makes calls go wrong.
type Fault struct {
	Kind       FaultKind
	Method     string        // a method or pattern as for Calls; all when empty
	Channel    string        // only calls about this conversation
	After      int           // how many matching calls pass first
	Times      int           // how often it strikes; always when zero
	Chance     float64       // the share of calls that it strikes; all when zero
	Seed       uint64        // for Chance
	RetryAfter time.Duration // for RateLimit, rounded up to seconds
	Delay      time.Duration // for Latency
	Code       string        // for SlackError, such as "invalid_auth"
}

type armedFault struct {
	Fault
	seen, struck int
	dice         *rand.Rand
	cleared      chan struct{}
}

// Inject adds faults. A call suffers every latency, and the first other fault that strikes.
func (w *Workspace) Inject(faults ...Fault) {
	defer w.lock()()
	for _, fault := range faults {
		dice := rand.New(rand.NewPCG(fault.Seed, uint64(len(w.faults))))
		w.faults = append(w.faults, &armedFault{Fault: fault, dice: dice, cleared: make(chan struct{})})
	}
}

// InjectRandom makes about that share of calls fail in one of these ways, by
// default 429 (Retry-After 1), a dropped connection or a 503.
func (w *Workspace) InjectRandom(seed uint64, chance float64, kinds ...FaultKind) {
	if len(kinds) == 0 {
		kinds = []FaultKind{RateLimit, Drop, DropAfter, ServerError}
	}
	for _, kind := range kinds {
		w.Inject(Fault{Kind: kind, Chance: chance / float64(len(kinds)), Seed: seed, RetryAfter: time.Second})
	}
}

// ClearFaults removes every fault and drops the calls that hang.
func (w *Workspace) ClearFaults() {
	defer w.lock()()
	for _, fault := range w.faults {
		close(fault.cleared)
	}
	w.faults = nil
}

func (f *armedFault) strikes(call *Call) bool {
	if f.Method != "" && !call.matches(f.Method) ||
		f.Channel != "" && f.Channel != cmp.Or(call.Args["channel"], call.Args["channel_id"]) {
		return false
	}
	f.seen++
	if f.seen <= f.After || f.Times > 0 && f.struck >= f.Times || f.Chance > 0 && f.dice.Float64() >= f.Chance {
		return false
	}
	f.struck++
	return true
}

// admit records a call and answers it through serve, unless a fault has other plans.
func (w *Workspace) admit(out http.ResponseWriter, in *http.Request, call *Call, serve func(http.ResponseWriter)) {
	unlock := w.lock()
	call.At, call.UserAgent = w.now(), in.UserAgent()
	w.calls = append(w.calls, call)
	var delay time.Duration
	var fault *armedFault
	for _, armed := range w.faults {
		if armed.Kind == Latency && armed.strikes(call) {
			delay += armed.Delay
		} else if armed.Kind != Latency && fault == nil && armed.strikes(call) {
			fault, call.Error = armed, cmp.Or(armed.Code, string(armed.Kind))
		}
	}
	hook, arrived := w.hook, *call
	unlock()

	if hook != nil {
		arrived.Args = maps.Clone(arrived.Args)
		hook(arrived)
	}
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-w.closing:
		}
	}
	if fault == nil {
		serve(out)
		return
	}
	if fault.Kind == HangAfter || fault.Kind == DropAfter || fault.Kind == ServerErrorAfter {
		serve(httptest.NewRecorder())
	}
	fault.answer(out, in)
}

func (f *armedFault) answer(out http.ResponseWriter, in *http.Request) {
	switch f.Kind {
	case RateLimit:
		if f.RetryAfter > 0 {
			out.Header().Set("Retry-After", strconv.Itoa(int((f.RetryAfter+time.Second-1)/time.Second)))
		}
		reply(out, http.StatusTooManyRequests, jsonType, `{"ok":false,"error":"ratelimited"}`)
	case ServerError, ServerErrorAfter:
		reply(out, http.StatusServiceUnavailable, htmlType, "<!DOCTYPE html><title>Server Error | Slack</title><h1>Server Error</h1>")
	case Forbidden:
		reply(out, http.StatusForbidden, htmlType, "<!DOCTYPE html><title>Forbidden | Slack</title>")
	case SignInPage:
		showPage(out, "form", form{Title: "Sign in", Action: "/signin"})
	case SlackError:
		reply(out, http.StatusOK, jsonType, encode(object{"ok": false, "error": f.Code}))
	case Hang, HangAfter:
		select {
		case <-in.Context().Done():
		case <-f.cleared:
		}
		panic(http.ErrAbortHandler)
	default:
		panic(http.ErrAbortHandler) // net/http's way to close the connection
	}
}

const (
	jsonType = "application/json; charset=utf-8"
	htmlType = "text/html; charset=utf-8"
)

func reply(out http.ResponseWriter, status int, contentType, body string) {
	out.Header().Set("Content-Type", contentType)
	out.Header().Set("Content-Length", strconv.Itoa(len(body)))
	out.WriteHeader(status)
	_, _ = io.WriteString(out, body) // a client may leave at any time
}
