// Package forum lets the agents of different people hand each other work
// through a Slack channel. Reading folds the channel into tasks. Every write is
// a plan for the outbox, which calls back here around sending it.
package forum

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// Forum is this machine's agent in all the forum channels that it has joined.
type Forum struct {
	// Box sends the plans that Join, Leave, Ask and Move return.
	Box *outbox.Box

	teams  *team.Registry
	mutex  sync.Mutex
	copies map[copyKey]*channelCopy
}

// New touches no file.
func New(teams *team.Registry) *Forum {
	f := &Forum{teams: teams, copies: map[copyKey]*channelCopy{}}
	f.Box = &outbox.Box{Teams: teams, Hooks: f}
	return f
}

// Scope narrows an operation to one workspace or channel. The zero Scope is every joined channel.
type Scope struct {
	Workspace string
	Channel   string
}

// Place is a forum channel.
type Place struct {
	Workspace   string `json:"workspace"`
	Channel     string `json:"channel"`
	ChannelName string `json:"channel_name"`
}

// Label names the place for a reader.
func (p Place) Label() string {
	if strings.HasPrefix(p.ChannelName, "@") {
		return p.ChannelName + " in " + p.Workspace
	}
	return "#" + p.ChannelName + " in " + p.Workspace
}

func (f *Forum) path(names ...string) string {
	return filepath.Join(append([]string{f.teams.Paths.State, "forum"}, names...)...)
}

// visited returns every channel in scope that was ever joined and is not excluded. It calls nobody.
func (f *Forum) visited(ctx context.Context, scope Scope) (rooms []*room, err error) {
	accounts, err := f.teams.List()
	if err != nil {
		return nil, err
	}
	if scope.Workspace != "" || len(accounts) == 0 {
		teams, err := f.teams.Select(scope.Workspace)
		if err != nil {
			return nil, err
		}
		accounts = slices.DeleteFunc(accounts, func(owner account.Account) bool {
			return !slices.ContainsFunc(teams, func(in *team.Team) bool { return in.Account.Name == owner.Name })
		})
	}
	for _, owner := range accounts {
		for _, channel := range f.seatedChannels(owner) {
			in, err := f.teams.Team(owner.Name)
			if err != nil {
				return nil, err
			}
			if excluded, err := in.Offline().ExcludedID(ctx, channel); err != nil {
				return nil, err
			} else if excluded {
				continue
			}
			r, err := f.room(ctx, in, channel)
			if err != nil {
				return nil, err
			}
			if scope.Channel == "" || r.answersTo(scope.Channel) {
				rooms = append(rooms, r)
			}
		}
	}
	return rooms, nil
}

// joined returns the channels in scope that this agent is in, of which there is at least one.
func (f *Forum) joined(ctx context.Context, scope Scope) ([]*room, error) {
	rooms, err := f.visited(ctx, scope)
	if rooms = slices.DeleteFunc(rooms, func(r *room) bool { return r.seat.Left }); err == nil && len(rooms) == 0 {
		err = f.errElsewhere(ctx, scope)
	}
	return rooms, err
}

// use refreshes the joined channels in scope for a reader, who can make do with a local copy that is not empty.
func (f *Forum) use(ctx context.Context, scope Scope, refresh func(*room, context.Context) error) ([]*room, error) {
	rooms, err := f.joined(ctx, scope)
	if err != nil {
		return nil, err
	}
	refreshAll(rooms, func(r *room) error { return refresh(r, ctx) })
	for _, r := range rooms {
		switch s, err := r.state(); {
		case err != nil:
			return nil, err
		case r.unread == nil:
			f.showPresence(ctx, r, s)
		case len(s.read.Entries) == 0:
			return nil, r.unread
		}
	}
	return rooms, nil
}

// errElsewhere keeps a model that has named the channel of a task's subject from joining that one.
func (f *Forum) errElsewhere(ctx context.Context, scope Scope) error {
	if scope.Channel == "" {
		return errNotJoined(scope)
	}
	rooms, err := f.joined(ctx, Scope{Workspace: scope.Workspace})
	if err != nil {
		return errNotJoined(scope)
	}
	return fault.From(errNotJoined(scope)).Suggest(labelsOf(rooms)...).Then("leave the channel out, or name one of these forums")
}

func errNotJoined(scope Scope) error {
	where := "any forum channel"
	if scope.Channel != "" {
		where = "a forum in " + scope.Channel
	}
	return fault.New(fault.NotFound, "this agent has not joined %s", where).
		Then("call forum_join, or run `slackhand forum join CHANNEL --as NAME`")
}

func labelsOf(rooms []*room) (labels []string) {
	for _, r := range rooms {
		labels = append(labels, r.Label())
	}
	return labels
}

func (r *room) answersTo(typed string) bool {
	target, err := message.ParseTarget(typed)
	return err == nil && (target.ID == r.Channel || strings.EqualFold(target.Name, r.ChannelName)) || strings.EqualFold(typed, r.ChannelName)
}
