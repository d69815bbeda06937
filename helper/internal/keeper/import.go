// Package keeper has the operations on a workspace's archive as a whole:
// importing, exporting and purging, under the workspace's settings.
package keeper

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/export"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// Progress is told how much of some long work is done. It may be nil.
type Progress = func(done, total int)

// Target is the workspace to import into, which is added if it does not exist.
type Target struct {
	Name string
	Kind account.Kind // of an added one; account.Local unless set
}

// Imported says what an import did, and where.
type Imported struct {
	Workspace string `json:"workspace"`
	export.Imported
}

// Complete reports whether every message of the export could be read.
func (i Imported) Complete() bool {
	return !slices.ContainsFunc(i.Skipped, func(skip export.Skip) bool { return skip.Lost })
}

// ImportPath imports a ZIP or folder. Without a name it goes to the workspace
// of the export's team, or else to a new one that is named after the file.
func ImportPath(ctx context.Context, teams *team.Registry, path, name string, progress Progress) (Imported, error) {
	source, err := export.Open(path)
	if err != nil {
		return Imported{}, err
	}
	defer source.Close()
	accounts, err := teams.List()
	if err != nil {
		return Imported{}, err
	}
	for _, owner := range accounts {
		if owner.TeamID != "" && source.TeamID != "" && source.IsOf(owner.TeamID) {
			name = cmp.Or(name, owner.Name)
		}
	}
	return Import(ctx, teams, source, Target{Name: cmp.Or(name, nameAfter(path))}, progress)
}

// nameAfter reads "Acme Slack export Jan 1 2026 - Feb 1 2026.zip" as acme.
func nameAfter(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	base, _, _ := strings.Cut(strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".zip"), " slack export")
	if name, err := account.CleanName(base); err == nil {
		return name
	}
	return "export"
}

// Import stores an export in a workspace's archive, except what the settings exclude. It needs no login.
func Import(ctx context.Context, teams *team.Registry, source *export.Export, target Target, progress Progress) (Imported, error) {
	settings, err := teams.Config()
	if err != nil {
		return Imported{}, err
	}
	if !settings.Archive.Enabled {
		return Imported{}, fault.New(fault.Invalid, "archive.enabled is false, so no message may be stored").
			Then("run `slackhand config set archive.enabled true` first")
	}
	into, err := findOrAdd(teams, target, source.TeamID)
	if err != nil {
		return Imported{}, err
	}
	options := optionsFor(ctx, into, progress)
	if source.TeamID != "" && source.TeamID == into.Account.EnterpriseID {
		options.TeamID = source.TeamID
	}
	imported, err := export.Import(ctx, source, into.Archive, options)
	if err == nil && !into.Account.SignedIn() {
		err = teams.Accounts.Update(into.Account.Name, func(owner *account.Account) error {
			owner.TeamID = cmp.Or(owner.TeamID, source.TeamID)
			owner.URL = cmp.Or(owner.URL, imported.URL)
			return nil
		})
	}
	return Imported{into.Account.Name, imported}, err
}

func findOrAdd(teams *team.Registry, target Target, teamID string) (*team.Team, error) {
	found, err := teams.Team(target.Name)
	if !fault.Is(err, fault.NotFound, fault.AuthFailed) {
		return found, err
	}
	name, err := account.CleanName(target.Name)
	if err != nil {
		return nil, err
	}
	err = teams.Accounts.Edit(func(accounts []account.Account) ([]account.Account, error) {
		if slices.ContainsFunc(accounts, func(owner account.Account) bool { return owner.Name == name }) {
			return accounts, nil
		}
		return append(accounts, account.Account{Name: name, Kind: cmp.Or(target.Kind, account.Local), TeamID: teamID}), nil
	})
	if err != nil {
		return nil, err
	}
	return teams.Team(name)
}

func optionsFor(ctx context.Context, in *team.Team, progress Progress) export.Options {
	offline := in.Offline()
	return export.Options{
		TeamID: in.Account.TeamID, UserID: in.Account.UserID, Now: in.Now(), Progress: progress,
		Excluded: func(conversation message.Conversation) (bool, error) { return offline.Excluded(ctx, conversation) },
	}
}
