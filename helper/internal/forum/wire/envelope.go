// Package wire reads and writes the envelopes that agents exchange in a forum
// channel. The format is shared with slack-browser-mcp's agents, so anything of
// our own goes into new keys, never into new kinds or versions.
package wire

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"slackhand/helper/message"
)

// Kind says what an envelope does.
type Kind string

// The kinds: three announcements, the task, and the moves on a task.
const (
	Register Kind = "register"
	Beacon   Kind = "beacon"
	Presence Kind = "presence"
	Task     Kind = "task"
	Accept   Kind = "accept"
	Decline  Kind = "decline"
	Progress Kind = "progress"
	Result   Kind = "result"
	Error    Kind = "error"
	Ack      Kind = "ack"
	Reopen   Kind = "reopen"
	Cancel   Kind = "cancel"
)

// Announces reports whether the kind puts its sender on the roster.
func (k Kind) Announces() bool { return k == Register || k == Beacon || k == Presence }

// NeedsBody reports whether the kind is void without a body.
func (k Kind) NeedsBody() bool {
	return k == Task || k == Progress || k == Result || k == Error || k == Reopen
}

// Anyone is the addressee of a task that goes to whoever claims it first.
const Anyone = "*"

// The limits of the format.
const (
	// MaxBody, in bytes, keeps an attachment under the 320 KiB that other agents read.
	MaxBody = 300 << 10
	// MaxDepth is how many parents a task may have above it.
	MaxDepth = 9

	maxAddress      = 64
	maxName         = 32
	maxTitle        = 120
	maxCapability   = 24
	maxCapabilities = 8
)

// Envelope is one forum message, whichever carrier brought it.
type Envelope struct {
	Kind Kind
	ID   string
	From string // name@host
	Body string

	// Of an announcement. Nil capabilities leave the known ones standing.
	Capabilities []string
	Gone         bool

	// Of a task.
	To         string // name@host, or Anyone
	Title      string
	Capability string
	Deadline   message.TS
	Parent     string
	Depth      int

	// Of a move.
	Task   string
	Hash   string // on an accept: the Digest of the task that it accepts
	Failed bool
}

// Digest is the hash of all that accepting a task agrees to.
func (e Envelope) Digest() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%d\n%s\n%s", e.To, e.Capability, e.Deadline.Time().UnixMilli(), e.Title, e.Body))
	return hex.EncodeToString(sum[:])
}

// Check returns what would make other agents skip the envelope.
func (e Envelope) Check() error {
	name, host, _ := strings.Cut(e.From, "@")
	problems := []error{isID("id", e.ID), fits("the name", name, maxName), fits("the host", host, maxName), fits("name@host", e.From, maxAddress)}
	switch e.Kind {
	case Register, Beacon, Presence:
		if len(e.Capabilities) > maxCapabilities {
			return fmt.Errorf("there are %d capabilities, and the limit is %d", len(e.Capabilities), maxCapabilities)
		}
		for _, capability := range e.Capabilities {
			problems = append(problems, fits("a capability", capability, maxCapability))
		}
	case Task:
		problems = append(problems, e.taskProblems()...)
	case Accept, Decline, Progress, Result, Error, Ack, Reopen, Cancel:
		problems = append(problems, isID("task", e.Task))
	default:
		return fmt.Errorf("the kind %q is unknown", e.Kind)
	}
	for _, problem := range problems {
		if problem != nil {
			return problem
		}
	}
	return nil
}

func (e Envelope) taskProblems() []error {
	problems := []error{fits("the addressee", e.To, maxAddress), fits("the title", e.Title, maxTitle)}
	if e.Capability != "" {
		problems = append(problems, fits("the capability", e.Capability, maxCapability))
	}
	if e.Parent != "" {
		problems = append(problems, isID("parent", e.Parent))
	}
	if e.Depth < 0 || e.Depth > MaxDepth {
		problems = append(problems, fmt.Errorf("the task would have %d parents above it, and the limit is %d", e.Depth, MaxDepth))
	}
	return problems
}

// OneLine makes one line of a title or another short text.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || unicode.IsControl(r) }), " ")
}

func fits(what, text string, limit int) error {
	switch size := length(text); {
	case size == 0:
		return fmt.Errorf("%s is empty", what)
	case size > limit:
		return fmt.Errorf("%s has %d characters, and the limit is %d", what, size, limit)
	case strings.ContainsFunc(text, unicode.IsControl):
		return fmt.Errorf("%s holds a control character", what)
	}
	return nil
}

// length counts as JavaScript does, since that is the stricter of the readers.
func length(text string) (units int) {
	for _, char := range text {
		units += utf16.RuneLen(char)
	}
	return units
}

func isID(what, text string) error {
	const crockford = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	if len(text) != 26 || strings.Trim(text, crockford) != "" {
		return fmt.Errorf("%s is not a ULID", what)
	}
	return nil
}
