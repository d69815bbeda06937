package syncer

import (
	"context"
	"time"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/team"
)

// Status is the state of the workspaces on this machine.
type Status struct {
	Workspaces []WorkspaceStatus `json:"workspaces"`
	Next       string            `json:"next,omitempty"` // how to sign in, while there is no login
}

// WorkspaceStatus is one workspace's login and archive.
type WorkspaceStatus struct {
	account.Account
	Default bool `json:"default"`
	archive.Stats
	Coverage Covered   `json:"coverage,omitzero"`
	LastSync time.Time `json:"last_sync,omitzero"`
	// LastFull is when the conversation that has waited longest was last read whole.
	LastFull time.Time `json:"last_full_sync,omitzero"`
	Joined   int       `json:"joined"`  // conversations that a sync reads
	Backlog  int       `json:"backlog"` // those with work outstanding
	Flagged  int       `json:"flagged"` // those in which old messages may have changed unseen
	Skipped  []Skipped `json:"skipped,omitempty"`
	Disabled bool      `json:"archive_disabled,omitempty"`
	// NoBackground says why a running server does not sync the workspace.
	NoBackground string    `json:"no_background,omitempty"`
	LastError    string    `json:"last_error,omitempty"`
	LastErrorAt  time.Time `json:"last_error_at,omitzero"`
}

// ReadStatus describes the named workspace, or all for "". It calls nobody.
func ReadStatus(ctx context.Context, teams *team.Registry, workspace string) (Status, error) {
	accounts, err := teams.List()
	if err != nil {
		return Status{}, err
	}
	status := Status{Workspaces: []WorkspaceStatus{}, Next: "run `slackhand login`, or call the login tool"}
	for _, owner := range accounts {
		if owner.SignedIn() {
			status.Next = ""
		}
	}
	if len(accounts) == 0 {
		status.Next += "; `slackhand demo` loads a sample"
		return status, nil
	}
	selected, err := teams.All()
	if workspace != "" {
		selected, err = teams.Select(workspace)
	}
	if err != nil {
		return Status{}, err
	}
	for _, t := range selected {
		one := WorkspaceStatus{Account: t.Account, Default: t.Account.Name == accounts[0].Name, Disabled: !t.Config.Archive.Enabled}
		if t.Account.SignedIn() {
			one.NoBackground = whyNotWatched(t.Account, t.Config, false)
		}
		// One archive that cannot be read does not hide the others.
		if err := one.read(ctx, t); err != nil {
			one.LastError, one.LastErrorAt = err.Error(), t.Now()
		}
		status.Workspaces = append(status.Workspaces, one)
	}
	return status, nil
}

func (s *WorkspaceStatus) read(ctx context.Context, t *team.Team) (err error) {
	if s.Stats, err = t.Archive.Stats(ctx); err != nil {
		return err
	}
	if s.Coverage, err = Coverage(ctx, t, nil); err != nil {
		return err
	}
	last, err := remembered[lastSync](ctx, t, lastCache)
	if err != nil {
		return err
	}
	s.LastSync = last.Finished
	if last.Error != "" {
		s.LastError, s.LastErrorAt = last.Error, last.Failed
	}
	l, err := loadLedger(ctx, t)
	s.Joined = len(l.conversations)
	s.Backlog, s.Skipped = l.backlog(ctx, t)
	unswept := false
	for _, conversation := range l.conversations {
		state := l.states[conversation.ID]
		if state.Flagged || state.Sweep != nil && state.Sweep.Routine {
			s.Flagged++
		}
		if state.Swept == 0 {
			unswept = unswept || !state.Problem.Lasting
		} else if swept := state.Swept.Time(); s.LastFull.IsZero() || swept.Before(s.LastFull) {
			s.LastFull = swept
		}
	}
	if unswept {
		s.LastFull = time.Time{}
	}
	return err
}
