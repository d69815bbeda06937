package forum

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"slackhand/helper/internal/forum/fold"
)

// Roster says who is on the forum.
type Roster struct {
	Agents []Agent `json:"agents"`
	// Forged are those who have sent envelopes under a name that is not theirs.
	Forged []Forgery `json:"forged"`
	// Unreadable counts the malformed envelopes, which are skipped.
	Unreadable int      `json:"unreadable"`
	Notes      []string `json:"notes,omitempty"`
}

// Agent is one name on the roster.
type Agent struct {
	Place
	Address      string    `json:"address"`
	User         string    `json:"user"`
	UserName     string    `json:"user_name"`
	Capabilities []string  `json:"capabilities"`
	LastSeen     time.Time `json:"last_seen"`
	Me           bool      `json:"me,omitempty"`
}

// Forgery counts one Slack user's envelopes under another's name.
type Forgery struct {
	Place
	Address  string `json:"address"`
	User     string `json:"user"`
	UserName string `json:"user_name"`
	Count    int    `json:"count"`
}

// Who lists the agents that have not left.
func (f *Forum) Who(ctx context.Context, scope Scope) (Roster, error) {
	rooms, err := f.use(ctx, scope, (*room).refreshRoster)
	if err != nil {
		return Roster{}, err
	}
	roster := Roster{Agents: []Agent{}, Forged: []Forgery{}}
	for _, r := range rooms {
		s, err := r.state()
		if err != nil {
			return Roster{}, err
		}
		r.list(ctx, s, &roster)
	}
	return roster, nil
}

func (r *room) list(ctx context.Context, s state, roster *Roster) {
	var users []string
	for _, agent := range s.Agents {
		users = append(users, agent.User)
	}
	for _, forged := range s.Forgeries {
		users = append(users, forged.User)
	}
	nameOf := r.personNames(ctx, users)
	for _, agent := range slices.SortedFunc(slices.Values(s.Agents), func(a, b *fold.Agent) int { return strings.Compare(a.Address, b.Address) }) {
		if !agent.Left {
			roster.Agents = append(roster.Agents, Agent{
				r.Place, agent.Address, agent.User, nameOf(agent.User), append([]string{}, agent.Capabilities...), agent.Seen.Time(), r.isMe(agent.Address),
			})
		}
	}
	at := map[[2]string]int{}
	for _, forged := range s.Forgeries {
		address := s.Agent(forged.From).Address
		key := [2]string{address, forged.User}
		if _, listed := at[key]; !listed {
			at[key] = len(roster.Forged)
			roster.Forged = append(roster.Forged, Forgery{r.Place, address, forged.User, nameOf(forged.User), 0})
		}
		roster.Forged[at[key]].Count++
	}
	roster.Unreadable += s.Unreadable
	roster.Notes = append(roster.Notes, r.staleness()...)
}

// personNames looks up all the people at once. An unknown one keeps their ID.
func (r *room) personNames(ctx context.Context, users []string) func(user string) string {
	slices.Sort(users)
	people := r.in.Directory.People(ctx, slices.Compact(users))
	return func(user string) string { return cmp.Or(people[user].Handle, user) }
}
