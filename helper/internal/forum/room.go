package forum

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"slackhand/helper/fault"
	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/forum/journal"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/internal/jsonfile"
	"slackhand/helper/internal/team"
)

// room is one forum channel for the length of one operation. It is not for concurrent use.
type room struct {
	Place
	*channelCopy
	in       *team.Team
	seat     seat
	seatPath string
	unread   error // why refreshAll could not bring it up to date
}

// channelCopy is the local copy of a channel, which all operations of a process share.
type channelCopy struct {
	journal *journal.Journal

	mutex  sync.Mutex
	folded state
}

type copyKey struct{ seatPath, journalPath string }

// state is a channel at one moment. It never changes.
type state struct {
	*fold.Forum
	read *journal.Contents
}

func (f *Forum) room(ctx context.Context, in *team.Team, channel string) (_ *room, err error) {
	r := &room{in: in, seatPath: f.seatPath(in.Account, channel), Place: Place{in.Account.Name, channel, channel}}
	offline := in.Offline()
	if conversation, err := offline.Directory.Conversation(ctx, channel); err == nil {
		r.ChannelName = strings.TrimPrefix(offline.Label(ctx, conversation), "#")
	}
	// Where no message text may be stored, the journal lasts as long as the process.
	key := copyKey{seatPath: r.seatPath}
	if in.Config.Archive.Enabled {
		key.journalPath = filepath.Join(in.Archive.ConversationDir(channel), "forum.journal")
	}
	f.mutex.Lock()
	if f.copies[key] == nil {
		f.copies[key] = &channelCopy{journal: journal.New(key.journalPath)}
	}
	r.channelCopy = f.copies[key]
	f.mutex.Unlock()
	_, err = jsonfile.Read(r.seatPath, seatVersion, &r.seat)
	return r, err
}

// state folds the journal, unless that has not changed.
func (r *room) state() (state, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	read, err := r.journal.Load()
	if err != nil {
		return state{}, err
	}
	if read != r.folded.read {
		r.folded = state{fold.Replay(read.Entries, r.seat.Pinned), read}
	}
	return r.folded, nil
}

// staleness is a note for the reader if the room could not be brought up to date.
func (r *room) staleness() []string {
	if r.unread == nil {
		return nil
	}
	return []string{fmt.Sprintf("%s may be out of date: %v", r.Label(), fault.From(r.unread))}
}

// pin remembers the roster of a channel that was read from its beginning.
func (r *room) pin(s state) error {
	same := func(pinned fold.Agent, agent *fold.Agent) bool {
		return pinned.Address == agent.Address && pinned.Left == agent.Left && slices.Equal(pinned.Capabilities, agent.Capabilities)
	}
	if r.seat.Address == "" || slices.EqualFunc(r.seat.Pinned, s.Agents, same) {
		return nil
	}
	return r.updateSeat(func(stored *seat) {
		stored.Pinned = slices.DeleteFunc(stored.Pinned, func(pinned fold.Agent) bool { return s.Agent(pinned.Address) != nil })
		for _, agent := range s.Agents {
			stored.Pinned = append(stored.Pinned, *agent)
		}
	})
}

func (r *room) isMe(address string) bool {
	return address != "" && strings.EqualFold(address, r.seat.Address)
}

// me returns this agent as the roster has it.
func (r *room) me(s state) *fold.Agent {
	return cmp.Or(s.Agent(r.seat.Address), &fold.Agent{Address: r.seat.Address})
}

// isPartyTo reports whether the task names this agent.
func (r *room) isPartyTo(task *fold.Task) bool {
	return r.isMe(task.From) || r.isMe(task.To) || r.isMe(task.Claimant)
}

// concerns also counts an unclaimed task that this agent could take.
func (r *room) concerns(task *fold.Task, me *fold.Agent) bool {
	return r.isPartyTo(task) || task.To == wire.Anyone && task.Claimant == "" && me.Can(task.Capability)
}
