package outbox

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"strings"
	"time"

	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// formatVersion is the newest layout of plans, notices and audit entries that this build reads.
const formatVersion = 1

// Action is a kind of write.
type Action string

// The actions are part of the audit log and of the JSON output.
const (
	ActionPost     Action = "post"
	ActionSchedule Action = "schedule"
	ActionDraft    Action = "draft"
	ActionEdit     Action = "edit"
	ActionDelete   Action = "delete"
	ActionReact    Action = "react"
	ActionMark     Action = "mark"
	ActionCreate   Action = "create"
	ActionCanvas   Action = "canvas"
	ActionList     Action = "list"
	ActionTool     Action = "tool"
)

// Plan is one write, complete: what a person is shown, and what is then sent.
// Only a Box makes one.
type Plan struct {
	ID      string    `json:"-"` // a hash of all the rest
	Version int       `json:"version"`
	Nonce   string    `json:"nonce"`
	Expires time.Time `json:"expires"`
	Preview `json:"preview"`

	TeamID    string     `json:"team_id"`
	UserID    string     `json:"user_id"`
	Channel   string     `json:"channel,omitempty"`
	People    []string   `json:"people,omitempty"` // of a DM that has yet to be opened
	Thread    message.TS `json:"thread,omitempty"`
	Broadcast bool       `json:"broadcast,omitempty"`

	Source string        `json:"source,omitempty"` // the text as it was given
	Parts  []markup.Part `json:"parts,omitempty"`
	Bytes  []byte        `json:"bytes,omitempty"` // of the file that has no path

	Message message.TS `json:"message,omitempty"` // the message that is changed
	Was     string     `json:"was,omitempty"`     // stands for what the write changes, as it was when planned
	// Routes are ways to do the same. The first that Slack does not refuse this login is taken.
	Routes []Call `json:"routes,omitempty"`
	FileID string `json:"file_id,omitempty"` // the canvas or list that is changed
	Record string `json:"record,omitempty"`

	Tool      string          `json:"tool,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Memo      json.RawMessage `json:"memo,omitempty"`
}

// Call is one call of Slack's Web API.
type Call struct {
	Method string     `json:"method"`
	Args   slack.Args `json:"args"`
}

// idLength gives 60 bits, too many to find other content for within a plan's lifetime.
const idLength = 12

// seal names the plan after its content, so that an ID cannot come to mean another write.
func (p *Plan) seal() ([]byte, error) {
	stored, err := json.Marshal(p)
	p.ID = idOf(stored)
	return stored, err
}

func idOf(stored []byte) string {
	sum := sha256.Sum256(stored)
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:idLength])
}

// isTopLevel reports whether the plan may put something new before a whole conversation.
func (p *Plan) isTopLevel() bool {
	switch p.Action {
	case ActionPost, ActionSchedule:
		return p.Thread == 0 || p.Broadcast
	case ActionCanvas:
		return p.FileID == "" && p.Channel != ""
	}
	return p.Action == ActionTool
}
