// Package fold turns the envelopes of a forum channel into its roster and its
// tasks. It is pure: the same messages give every agent the same state.
package fold

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"

	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/message"
)

// Entry is one version of a message that holds an envelope. Its Kind is empty
// if the envelope is malformed, and a task's Hash is its digest.
type Entry struct {
	wire.Envelope
	TS      message.TS
	Thread  message.TS // zero unless the message is a reply
	User    string     // the author according to Slack, which no sender can choose
	Edited  message.TS // when this version was made; zero for the original
	Deleted bool
	Partial bool // its attachment could not be read, so it holds at most the start of its body
	// BodyAt and BodySize locate the body, which a stored entry does not hold.
	BodyAt, BodySize int64
}

// isOlderThan reports whether this version was surely made before a moment. Slack times an edit in whole seconds.
func (e *Entry) isOlderThan(moment message.TS) bool {
	return e.Edited+message.TS(time.Second/time.Microsecond) <= moment
}

// Agent is a name on the roster.
type Agent struct {
	Address      string     `json:"address"`
	User         string     `json:"user"`
	Since        message.TS `json:"since"`
	Seen         message.TS `json:"seen"`
	Capabilities []string   `json:"capabilities"`
	Left         bool       `json:"left,omitempty"`
}

// Can reports whether the agent offers the capability. Every agent offers the empty one.
func (a *Agent) Can(capability string) bool {
	for _, offered := range a.Capabilities {
		if strings.EqualFold(offered, capability) {
			return true
		}
	}
	return capability == ""
}

// Flaw is why an envelope does not count.
type Flaw string

// The flaws.
const (
	Forged       Flaw = "forged"
	Unregistered Flaw = "from an unregistered name"
	Misplaced    Flaw = "in the wrong thread"
	Reused       Flaw = "reuses an ID"
	NotAllowed   Flaw = "not allowed at that point"
)

// Event is an envelope in a task's thread. It counts if it has no flaw.
type Event struct {
	*Entry
	Flaw Flaw
}

// Forum is the state of one channel.
type Forum struct {
	Agents     []*Agent // in the order of their registration
	Tasks      []*Task  // oldest first
	Forgeries  []*Entry
	Unreadable int

	agents map[string]*Agent
	tasks  map[string]*Task
}

// Agent returns the owner of a name@host, however that is capitalised, or nil.
func (f *Forum) Agent(address string) *Agent { return f.agents[strings.ToLower(address)] }

// Task returns the task with the ID, or nil.
func (f *Forum) Task(id string) *Task { return f.tasks[id] }

// TaskAt returns the task that a message began, or nil.
func (f *Forum) TaskAt(ts message.TS) *Task {
	if at, found := slices.BinarySearchFunc(f.Tasks, ts, func(t *Task, ts message.TS) int { return cmp.Compare(t.TS, ts) }); found {
		return f.Tasks[at]
	}
	return nil
}

// Replay folds entries that are in the order of TS, and then of Edited. The
// pinned agents keep their names even when their registrations are gone.
func Replay(entries []*Entry, pinned []Agent) *Forum {
	f := &Forum{agents: map[string]*Agent{}, tasks: make(map[string]*Task, len(entries)/4)}
	for _, agent := range pinned {
		f.enrol(&agent)
	}
	r := replay{Forum: f, entries: entries, spent: map[string]bool{}}
	for start := 0; start < len(entries); {
		end := start + 1
		for end < len(entries) && entries[end].TS == entries[start].TS {
			end++
		}
		r.makePostponed(entries[start].TS)
		r.apply(entries[start:end])
		start = end
	}
	r.makePostponed(message.Latest)
	return f
}

func (f *Forum) enrol(agent *Agent) {
	f.Agents = append(f.Agents, agent)
	f.agents[strings.ToLower(agent.Address)] = agent
}

type replay struct {
	*Forum
	entries   []*Entry
	postponed []*Entry          // moves that are known only as edited, in the order of their edits
	spent     map[string]bool   // IDs of accepted tasks whose own message is gone
	originals map[string]*Entry // the first unedited task with each ID; made when needed
}

// apply takes the versions of one message. Only an open task follows an edit.
func (r *replay) apply(versions []*Entry) {
	for len(versions) > 1 && versions[0].Kind == "" {
		versions = versions[1:]
	}
	entry := versions[0]
	switch {
	case entry.Deleted && entry.Kind != wire.Task:
	case entry.Kind == "":
		r.Unreadable++
	case entry.Kind.Announces():
		r.announce(entry)
	case entry.Kind == wire.Task:
		r.open(versions)
	case entry.Edited > entry.TS:
		r.postpone(entry)
	default:
		r.move(entry)
	}
}

// postpone has a move count from the time of its edit. Otherwise an old reply
// could be edited into one that comes before, and so undoes, the moves since.
func (r *replay) postpone(move *Entry) {
	at := sort.Search(len(r.postponed), func(i int) bool { return r.postponed[i].Edited > move.Edited })
	r.postponed = slices.Insert(r.postponed, at, move)
}

func (r *replay) makePostponed(until message.TS) {
	for ; len(r.postponed) > 0 && r.postponed[0].Edited <= until; r.postponed = r.postponed[1:] {
		r.move(r.postponed[0])
	}
}

// vouch checks that the envelope comes from the owner of its name.
func (r *replay) vouch(entry *Entry) Flaw {
	switch agent := r.Agent(entry.From); {
	case agent == nil || entry.TS < agent.Since:
		return Unregistered
	case agent.User != entry.User:
		r.Forgeries = append(r.Forgeries, entry)
		return Forged
	default:
		agent.Seen = max(agent.Seen, entry.TS)
		return ""
	}
}

func (r *replay) announce(entry *Entry) {
	if entry.Thread != 0 {
		return
	}
	// By editing an old message, anyone could pose as the first to register.
	if r.Agent(entry.From) == nil && entry.Edited == 0 && entry.User != "" {
		r.enrol(&Agent{Address: entry.From, User: entry.User, Since: entry.TS})
	}
	if r.vouch(entry) != "" {
		return
	}
	agent := r.Agent(entry.From)
	agent.Left = entry.Gone
	if entry.Capabilities != nil {
		agent.Capabilities = entry.Capabilities
	}
}

func (r *replay) open(versions []*Entry) {
	first := versions[0]
	flaw := r.vouch(first)
	if original := r.tasks[first.ID]; original != nil {
		if flaw == "" {
			flaw = Reused
		}
		original.Events = append(original.Events, Event{first, flaw})
		return
	}
	if flaw != "" || first.Thread != 0 || r.spent[first.ID] || first.Edited != 0 && r.belongsToAnother(first) {
		return
	}
	task := &Task{Entry: first, Active: first.TS, state: Open, versions: versions}
	for _, version := range versions {
		if task.hasVersion(version) {
			task.Entry = version
		}
	}
	r.Tasks = append(r.Tasks, task)
	r.tasks[first.ID] = task
}

// belongsToAnother stops an old message from being edited into a task that someone else had sent by then.
func (r *replay) belongsToAnother(edited *Entry) bool {
	if r.originals == nil {
		r.originals = map[string]*Entry{}
		for _, entry := range r.entries {
			if entry.Kind == wire.Task && entry.Edited == 0 && entry.Thread == 0 && r.originals[entry.ID] == nil {
				r.originals[entry.ID] = entry
			}
		}
	}
	original := r.originals[edited.ID]
	return original != nil && original.User != edited.User && !edited.isOlderThan(original.TS)
}

func (r *replay) move(entry *Entry) {
	flaw, task := r.vouch(entry), r.tasks[entry.Task]
	if task == nil {
		if flaw == "" && entry.Kind == wire.Accept && entry.Edited == 0 {
			r.spent[entry.Task] = true
		}
		return
	}
	if flaw == "" {
		flaw = task.apply(entry)
	}
	const usual = 3 // accept, report and close
	task.Events = append(slices.Grow(task.Events, max(usual-len(task.Events), 0)), Event{entry, flaw})
}
