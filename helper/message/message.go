// Package message holds the values that every other package speaks in:
// timestamps, messages, conversations, people, targets and time ranges.
package message

// Key identifies a message within a workspace.
type Key struct {
	Channel string `json:"channel"`
	TS      TS     `json:"ts"`
}

// Message is a message as a reader sees it: Markdown, with names in place of IDs.
type Message struct {
	Workspace   string     `json:"workspace"`
	Channel     string     `json:"channel"`
	ChannelName string     `json:"channel_name"`
	ChannelKind Kind       `json:"channel_kind,omitempty"`
	TS          TS         `json:"ts"`
	ThreadTS    TS         `json:"thread_ts"`
	User        string     `json:"user"`
	UserName    string     `json:"user_name"`
	Text        string     `json:"text"`
	Permalink   string     `json:"permalink"`
	Bot         bool       `json:"bot,omitempty"`
	Edited      bool       `json:"edited,omitempty"`
	Deleted     bool       `json:"deleted,omitempty"`
	ReplyCount  int        `json:"reply_count,omitempty"`
	Reactions   []Reaction `json:"reactions,omitempty"`
	Files       []File     `json:"files,omitempty"`
	// Snippet is the part of a long Text that matched a search.
	Snippet string `json:"snippet,omitempty"`
	// Continued is set when Text is the rest of a message begun on the page before.
	Continued bool `json:"continued,omitempty"`
	// Continues is set when the rest of Text is on the next page.
	Continues bool `json:"continues,omitempty"`
	// Context is set on a message that is shown only because it is near a match.
	Context bool `json:"context,omitempty"`
}

// Key identifies the message.
func (m Message) Key() Key { return Key{m.Channel, m.TS} }

// IsReply reports whether the message is in a thread that another one began.
func (m Message) IsReply() bool { return m.ThreadTS != 0 && m.ThreadTS != m.TS }

// Reaction is one emoji on a message. Slack may list fewer Users than Count.
type Reaction struct {
	Name  string   `json:"name"`
	Count int      `json:"count"`
	Users []string `json:"users,omitempty"`
}

// File is a file that a message shares.
type File struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	MIMEType string `json:"mimetype,omitempty"`
	Size     int64  `json:"size,omitempty"`
}
