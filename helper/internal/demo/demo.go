// Package demo loads a small made-up workspace, so that slackhand can be tried without a login.
package demo

import (
	"context"
	"embed"
	"io/fs"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/export"
	"slackhand/helper/internal/keeper"
	"slackhand/helper/internal/team"
	"slackhand/helper/workspace"
)

//go:embed sample
var sample embed.FS

// What the tour shows.
const (
	Query  = "mtu"
	Thread = "operations/1792500000.000100"
)

// Tour is a search and a thread of the sample.
type Tour struct {
	Workspace string          `json:"workspace"`
	Search    *workspace.Page `json:"search"`
	Thread    *workspace.Page `json:"thread"`
}

// Run imports the sample, which stays for an agent to search, and takes the tour.
func Run(ctx context.Context, teams *team.Registry) (tour Tour, err error) {
	if tour.Workspace, err = load(ctx, teams); err != nil {
		return tour, err
	}
	client := workspace.Over(teams)
	if tour.Search, err = client.Search(ctx, workspace.SearchRequest{Workspace: tour.Workspace, Query: Query}); err != nil {
		return tour, err
	}
	tour.Thread, err = client.Read(ctx, workspace.ReadRequest{Workspace: tour.Workspace, Targets: []string{Thread}})
	return tour, err
}

func load(ctx context.Context, teams *team.Registry) (name string, err error) {
	name = "demo"
	if taken, err := teams.Team(name); err == nil && taken.Account.Kind != account.Demo {
		name = "slackhand-demo"
	}
	folder, err := fs.Sub(sample, "sample")
	if err != nil {
		return "", err
	}
	source, err := export.OpenFS(folder)
	if err != nil {
		return "", err
	}
	defer source.Close()
	_, err = keeper.Import(ctx, teams, source, keeper.Target{Name: name, Kind: account.Demo}, nil)
	return name, err
}
