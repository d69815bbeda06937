package forum

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"slackhand/helper/fault"
	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/message"
)

// JoinRequest registers this agent in a channel.
type JoinRequest struct {
	Scope
	As           string   // NAME or NAME@HOST
	Capabilities []string // none keeps those that the name has
}

// Membership is the result of joining or leaving.
type Membership struct {
	Place
	Address      string   `json:"address"`
	Capabilities []string `json:"capabilities"`
	Left         bool     `json:"left"`
}

func (m Membership) String() string {
	if m.Left {
		return m.Address + " has left the forum in " + m.Label()
	}
	return m.Address + " is on the forum in " + m.Label()
}

// Join plans the registration. Joining again changes the capabilities.
func (f *Forum) Join(ctx context.Context, request JoinRequest) (*outbox.Plan, error) {
	r, err := f.locate(ctx, request.Scope)
	if err != nil {
		return nil, err
	}
	address, err := addressOf(request.As, r.seat.Address)
	if err != nil {
		return nil, err
	}
	s, err := r.checkName(ctx, address)
	if err != nil {
		return nil, err
	}
	envelope := wire.Envelope{Kind: wire.Register, From: address, Capabilities: capabilitiesOf(request.Capabilities)}
	if agent := s.Agent(address); agent != nil {
		envelope.From = agent.Address // as it was first spelled
		if len(envelope.Capabilities) == 0 {
			envelope.Capabilities = agent.Capabilities
		}
	}
	return f.plan(ctx, r, envelope, 0)
}

func (f *Forum) locate(ctx context.Context, scope Scope) (*room, error) {
	target, err := message.ParseTarget(scope.Channel)
	if err != nil {
		return nil, fault.New(fault.Invalid, "%w", err).Then("name the forum's channel, such as #agent-hub")
	}
	in, err := f.teams.For(scope.Workspace, target)
	if err != nil {
		return nil, err
	}
	conversation, err := in.Resolve(ctx, target)
	if err != nil {
		return nil, err
	}
	return f.room(ctx, in, conversation.ID)
}

// addressOf gives a bare name the host that it had before, or else this machine's.
func addressOf(typed, before string) (string, error) {
	name, host, hasHost := strings.Cut(strings.TrimPrefix(message.Trim(typed), "@"), "@")
	isOdd := func(char rune) bool {
		return !unicode.In(char, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("-_.", char)
	}
	if oldName, oldHost, _ := strings.Cut(before, "@"); !hasHost && strings.EqualFold(name, oldName) {
		host = oldHost
	} else if !hasHost {
		machine, _ := os.Hostname() // an empty host is refused below
		machine, _, _ = strings.Cut(strings.ToLower(machine), ".")
		host = fmt.Sprintf("%.31s", strings.Join(strings.FieldsFunc(machine, isOdd), "-"))
	}
	if name == "" || host == "" || strings.ContainsFunc(name+host, isOdd) || meansAnyone(name) {
		return "", fault.New(fault.Invalid, "%q is no name for an agent", typed).
			Then("join as NAME or NAME@HOST, in letters, digits, dots, dashes and underscores")
	}
	return name + "@" + host, nil
}

func capabilitiesOf(typed []string) (capabilities []string) {
	for _, capability := range strings.FieldsFunc(strings.Join(typed, ","), func(char rune) bool { return char == ',' || char == '\n' }) {
		if capability = strings.ToLower(message.Trim(capability)); capability != "" && !slices.Contains(capabilities, capability) {
			capabilities = append(capabilities, capability)
		}
	}
	return capabilities
}

// checkName reads the roster, and refuses a name that this agent cannot have here.
func (r *room) checkName(ctx context.Context, address string) (state, error) {
	if err := r.refreshRoots(ctx); err != nil {
		return state{}, err
	}
	s, err := r.state()
	if err != nil {
		return s, err
	}
	if agent := s.Agent(address); agent != nil && agent.User != r.in.Account.UserID {
		nameOf := r.personNames(ctx, []string{agent.User})
		return s, fault.New(fault.Invalid, "%s belongs to @%s, who registered it first", agent.Address, nameOf(agent.User)).
			Then("join under another name or host")
	}
	if r.seat.Address != "" && !r.seat.Left && !r.isMe(address) {
		return s, fault.New(fault.Invalid, "this agent is in %s as %s", r.Label(), r.seat.Address).
			Then("join under that name, or leave first")
	}
	return s, nil
}

// Leave plans the notice that takes this agent off the roster. Its name and its tasks remain.
func (f *Forum) Leave(ctx context.Context, scope Scope) (*outbox.Plan, error) {
	r, err := f.only(ctx, scope)
	if err != nil {
		return nil, err
	}
	s, err := r.state()
	if err != nil {
		return nil, err
	}
	var details []string
	for _, task := range s.Tasks {
		if r.isMe(task.Claimant) && task.State(r.in.Now()) == fold.Accepted {
			details = append(details, fmt.Sprintf("left unreported: %s %s", task.ID, task.Title))
		}
	}
	return f.plan(ctx, r, wire.Envelope{Kind: wire.Presence, Gone: true, Capabilities: r.me(s).Capabilities}, 0, details...)
}

// LeaveQuietly leaves without a word to the channel, for one that can no longer be written to.
func (f *Forum) LeaveQuietly(ctx context.Context, scope Scope) (Membership, error) {
	r, err := f.only(ctx, scope)
	if err != nil {
		return Membership{}, err
	}
	return f.vacate(r)
}

func (f *Forum) vacate(r *room) (Membership, error) {
	if err := r.updateSeat(func(stored *seat) { stored.Left = true }); err != nil {
		return Membership{}, err
	}
	return Membership{Place: r.Place, Address: r.seat.Address, Capabilities: []string{}, Left: true}, f.Box.RevokeNotice(r.Workspace, r.Channel)
}

func (f *Forum) only(ctx context.Context, scope Scope) (*room, error) {
	rooms, err := f.joined(ctx, scope)
	if err != nil {
		return nil, err
	}
	if len(rooms) > 1 {
		return nil, fault.New(fault.Ambiguous, "this agent is in several forum channels").
			Suggest(labelsOf(rooms)...).Then("name the channel, and the workspace if need be")
	}
	return rooms[0], nil
}

// presenceNotice is the fixed text that joining approves, with the outbox's two placeholders.
func presenceNotice(registration wire.Envelope) string {
	registration.Kind, registration.ID = wire.Presence, "{{id}}"
	return strings.Replace(registration.Pack(time.Time{}).Text, "0001-01-01T00:00:00.000Z", "{{sent}}", 1)
}

// showPresence posts the notice if this agent, though in use, has been silent for a day.
func (f *Forum) showPresence(ctx context.Context, r *room, s state) {
	if r.in.Config.Forum.Presence && r.in.Now().Sub(r.me(s).Seen.Time()) >= 24*time.Hour {
		_, _ = f.Box.SendNotice(ctx, r.Workspace, r.Channel) // a failure is in the audit log, and spoils no answer
	}
}
