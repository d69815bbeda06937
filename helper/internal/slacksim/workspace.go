// Package slacksim is a strict, stateful Slack on a loopback address.
//
// A test starts a workspace, fills it, and points a client at it:
//
//	sim := slacksim.Start(t)
//	ana := sim.AddPerson("ana")
//	ops := sim.AddChannel("ops", ana)
//	sim.Post(ops, ana, "MTU is 1400")
//	credentials := sim.Session(ana) // for sim.APIURL()
//
// Every method is safe for concurrent use. One that is given an unknown ID
// panics, as that is a mistake in the test.
package slacksim

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"slackhand/helper/message"
)

// Options describe a workspace. The zero value is "acme" on a free port.
type Options struct {
	Domain       string // the first part of <domain>.slack.com
	Name         string
	TeamID       string
	Enterprise   bool // part of an Enterprise organisation, which restricts sessions
	SecondCookie bool // sessions need the d-s cookie too
	Switches     []Switch

	// AddWorkspace does not read these.
	Export  string           // a Slack export, as ZIP or folder, to start from
	Address string           // loopback host and port
	Now     func() time.Time // the real clock by default
}

// site is what the workspaces on one address share. Its lock guards them all.
type site struct {
	mu         sync.Mutex
	origin     string
	server     *http.Server
	closing    chan struct{}
	serving    sync.WaitGroup
	clock      func() time.Time
	advanced   time.Duration
	lastTick   message.TS
	serial     int
	methods    map[string]method
	workspaces []*Workspace
	logins     map[string]*login // by token
	codes      map[string]*grant // OAuth codes not yet redeemed
	visitor    string            // the handle that signs in by itself
}

// Workspace is one simulated Slack team.
type Workspace struct {
	*site
	// TeamID, EnterpriseID (empty outside an organisation), Name and Domain never change.
	TeamID, EnterpriseID, Name, Domain string

	secondCookie bool
	switches     map[Switch]bool
	traffic
	roster
	conversations     map[string]*conversation
	conversationOrder []*conversation
	conversationKeys  map[string]*conversation // by name, or by members for DMs
	hiddenBefore      message.TS
	freePlan          bool
	cookies           map[string]*login // the newest session of each encoded cookie
	drafts            []*draft
	files             map[string]*file
	sharings          []*sharing
	hostedTools       []HostedTool

	listeners map[*listener]bool
	sockets   []*socket
	apps      map[string]*app // by bot user
	tickets   map[string]*app
	envelopes []*envelope
}

// TB is the part of testing.TB and rapid.T that Start needs.
type TB interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Start serves the workspace "acme" until the test ends. The test fails if a
// call since the last ResetCalls had an argument that Slack does not know.
func Start(t TB, switches ...Switch) *Workspace {
	t.Helper()
	return StartWith(t, Options{Switches: switches})
}

// StartWith is Start with options.
func StartWith(t TB, options Options) *Workspace {
	t.Helper()
	w, err := New(options)
	if err != nil {
		t.Fatalf("slacksim: %v", err)
	}
	t.Cleanup(func() {
		w.Close()
		for _, workspace := range w.workspaces {
			for _, call := range workspace.Calls() {
				if call.UnknownArgument != "" {
					t.Errorf("slacksim: %s has no argument %q", call.Method, call.UnknownArgument)
					return
				}
			}
		}
	})
	return w
}

// New serves a workspace until Close.
func New(options Options) (*Workspace, error) {
	address, err := net.ResolveTCPAddr("tcp", cmp.Or(options.Address, "127.0.0.1:0"))
	if err != nil {
		return nil, err
	}
	if !address.IP.IsLoopback() {
		return nil, fmt.Errorf("%s is not a loopback address such as 127.0.0.1:8765", options.Address)
	}
	s := &site{
		closing: make(chan struct{}),
		clock:   options.Now,
		methods: methodTable(),
		logins:  map[string]*login{},
		codes:   map[string]*grant{},
	}
	if s.clock == nil {
		s.clock = time.Now
	}
	var w *Workspace
	if options.Export == "" {
		w = s.AddWorkspace(options)
	} else if w, err = s.addExported(options); err != nil {
		return nil, err
	}
	socket, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, err
	}
	s.origin = "http://" + socket.Addr().String()
	s.server = &http.Server{Handler: s.routes(), ReadHeaderTimeout: time.Minute}
	s.serving.Go(func() { _ = s.server.Serve(socket) }) // it only ever ends by Close
	return w, nil
}

// AddWorkspace adds another team on the same address, with its own people,
// switches, faults and calls. A call's token selects the team.
func (s *site) AddWorkspace(options Options) *Workspace {
	defer s.lock()()
	domain := cmp.Or(options.Domain, "acme")
	w := &Workspace{
		site:             s,
		TeamID:           cmp.Or(options.TeamID, s.newID("T")),
		Name:             cmp.Or(options.Name, strings.ToUpper(domain[:1])+domain[1:]),
		Domain:           domain,
		secondCookie:     options.SecondCookie,
		switches:         map[Switch]bool{},
		roster:           newRoster(),
		conversations:    map[string]*conversation{},
		conversationKeys: map[string]*conversation{},
		cookies:          map[string]*login{},
		files:            map[string]*file{},
		hostedTools:      defaultHostedTools(),
		listeners:        map[*listener]bool{},
		apps:             map[string]*app{},
		tickets:          map[string]*app{},
	}
	if options.Enterprise {
		w.EnterpriseID = s.newID("E")
	}
	for _, name := range options.Switches {
		w.switches[name] = true
	}
	s.workspaces = append(s.workspaces, w)
	return w
}

// Close stops serving every workspace of the address. It may be repeated.
func (s *site) Close() {
	unlock := s.lock()
	select {
	case <-s.closing:
	default:
		close(s.closing)
	}
	unlock()
	_ = s.server.Close() // nothing is left to do about a socket that will not close
	s.serving.Wait()
}

// Origin is the address that stands for all of Slack's hosts, without a final slash.
func (s *site) Origin() string { return s.origin }

// APIURL is the value for SLACKHAND_API_URL.
func (s *site) APIURL() string { return s.origin + "/api/" }

// URL is the workspace's address as Slack gives it: https://acme.slack.com/.
func (w *Workspace) URL() string { return "https://" + w.Domain + ".slack.com/" }

// Now is the simulated time.
func (s *site) Now() time.Time {
	defer s.lock()()
	return s.now()
}

// Advance moves the simulated time forward: tokens expire, and scheduled messages are posted.
func (s *site) Advance(by time.Duration) {
	defer s.lock()()
	s.advanced += by
	for _, w := range s.workspaces {
		w.sendDue()
	}
}

func (s *site) now() time.Time { return s.clock().Add(s.advanced) }

// tick returns the present as a timestamp that was never given out before.
func (s *site) tick() message.TS {
	s.lastTick = max(s.lastTick+1, message.At(s.now()))
	return s.lastTick
}

func (s *site) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s0S%08X", prefix, s.serial)
}

func (s *site) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *site) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveAPI)
	mux.HandleFunc("POST /cache/{team}/{method...}", s.serveEdge)
	mux.HandleFunc("GET /files-pri/{file}/{name...}", s.serveDownload)
	mux.HandleFunc("POST /upload/v1/{team}/{file}", s.serveUpload)
	mux.HandleFunc("GET /websocket", s.serveWebsocket)
	mux.HandleFunc("GET /link/{team}", s.serveSocketMode)
	mux.HandleFunc("GET /{$}", s.serveSignInPage)
	mux.HandleFunc("GET /signin", s.serveSignInPage)
	mux.HandleFunc("POST /signin", s.serveSignIn)
	mux.HandleFunc("GET /client", serveClient)
	mux.HandleFunc("GET /ssb/redirect", s.serveMinting)
	mux.HandleFunc("/oauth/{flow}/authorize", s.serveAuthorize)
	mux.HandleFunc("/mcp", s.serveHosted)
	return mux
}

// must returns what a test refers to by ID.
func must[K comparable, V any](all map[K]*V, kind string, id K) *V {
	if all[id] == nil {
		panic(fmt.Sprintf("slacksim: there is no %s %v", kind, id))
	}
	return all[id]
}
