package bridge

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"slackhand/helper/internal/bridge/agent"
	"slackhand/helper/internal/config"
	"slackhand/helper/message"
)

// Paths are the places that the bridge uses.
type Paths struct {
	Config  string `json:"config"`
	Tokens  string `json:"tokens"`
	Threads string `json:"threads"` // a file for each thread
	Work    string `json:"work"`    // a folder for each thread
}

// FindPaths places the bridge among slackhand's folders.
func FindPaths(paths config.Paths) Paths {
	return Paths{
		Config:  paths.Config,
		Tokens:  filepath.Join(paths.Data, "bridge.json"),
		Threads: filepath.Join(paths.State, "bridge", "threads"),
		Work:    filepath.Join(paths.State, "bridge", "work"),
	}
}

func threadName(root message.Key) string { return root.Channel + "-" + root.TS.String() }

func (p Paths) threadFile(root message.Key) string {
	return filepath.Join(p.Threads, threadName(root)+".json")
}

func (p Paths) bookmarkFile() string { return p.Threads + ".json" }

// formatVersion is the layout of all the bridge's files.
const formatVersion = 1

// state is all that a thread needs to go on after the bridge was killed.
type state struct {
	Version int         `json:"version"`
	Root    message.Key `json:"root"`
	Session string      `json:"session,omitempty"`
	// Known holds the messages that can start no further turn, and for each whether the session has seen it.
	Known map[message.TS]bool `json:"known,omitempty"`
	// Pending holds the events of those that have not been put to the agent yet.
	Pending   []json.RawMessage `json:"pending,omitempty"`
	Missed    bool              `json:"missed,omitempty"`    // the thread is to be told that a message was not put to the agent
	Turns     []time.Time       `json:"turns,omitempty"`     // when those of the last hour began
	Refused   time.Time         `json:"refused,omitzero"`    // when the thread was last told of its cap
	Answer    *answer           `json:"answer,omitempty"`    // the one that is not wholly in Slack yet
	Questions []message.Key     `json:"questions,omitempty"` // messages whose buttons are still up
}

// answer is the outcome of a turn. Until that ends it has only its ID.
type answer struct {
	ID    string `json:"id"`
	Ended bool   `json:"ended,omitempty"`
	Text  string `json:"text,omitempty"` // the agent's Markdown
	Note  string `json:"note,omitempty"` // the bridge's own words
}

// waits reports whether a message still needs its answer.
func (s *state) waits() bool { return len(s.Pending) > 0 || s.Missed }

func (s *state) unfinished() bool {
	return s.waits() || s.Answer != nil || len(s.Questions) > 0
}

// show notes what a session has been sent. A new session has seen nothing else.
func (s *state) show(session *agent.Session, messages []message.TS) {
	if session.New {
		s.hide(slices.Collect(maps.Keys(s.Known)))
	}
	s.Session = session.ID
	for _, ts := range messages {
		s.Known[ts] = true
	}
}

func (s *state) hide(messages []message.TS) {
	for _, ts := range messages {
		s.Known[ts] = false
	}
}
