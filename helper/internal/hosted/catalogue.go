// Package hosted offers the tools of Slack's own MCP server beside slackhand's.
package hosted

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/jsonfile"
	"slackhand/helper/internal/slack"
)

const (
	formatVersion = 1
	maxAge        = 6 * time.Hour
	checkEvery    = 2 * time.Second
	retryAfter    = 10 * time.Minute
)

// Catalogue is the hosted tools of one workspace.
type Catalogue struct {
	Workspace string    `json:"workspace,omitempty"`
	Fetched   time.Time `json:"fetched,omitzero"` // zero until Slack has been asked
	Tools     []Tool    `json:"tools"`
	Note      string    `json:"note,omitempty"` // why List has no tools
}

// cache is a catalogue on disk, with the tools as Slack described them.
type cache struct {
	Version int               `json:"version"`
	Login   string            `json:"login"`
	Fetched time.Time         `json:"fetched"`
	Tools   []json.RawMessage `json:"tools"`
}

// grantOf identifies what decides which tools Slack lists.
func grantOf(login account.Account) string {
	return strings.Join(append([]string{login.TeamID, login.UserID, login.Credentials.ClientID}, slices.Sorted(slices.Values(login.Scopes))...), " ")
}

// source returns the workspace whose tools are offered. They keep Slack's
// schemas, which cannot name a workspace, so there is only one.
func (s *Service) source() (account.Account, config.Config, error) {
	accounts, err := s.teams.List()
	if err != nil {
		return account.Account{}, config.Config{}, err
	}
	settings, err := s.teams.Config()
	switch {
	case err != nil:
		return account.Account{}, settings, err
	case !settings.Hosted.Enabled:
		return account.Account{}, settings, fault.New(fault.Invalid, "Slack's hosted tools are off").
			Then("run `slackhand config set hosted.enabled true`, then `slackhand login --oauth`")
	case len(settings.Exclude) > 0:
		return account.Account{}, settings, fault.New(fault.Invalid, "Slack's hosted tools are not offered while exclude is set, as they could read what it hides").
			Then("use slackhand's own tools, or empty exclude")
	}
	first := slices.IndexFunc(accounts, func(a account.Account) bool { return a.Kind == account.User })
	if first < 0 {
		return account.Account{}, settings, fault.New(fault.AuthFailed, "Slack's hosted tools need an OAuth login").Then("run `slackhand login --oauth`")
	}
	return accounts[first], settings, nil
}

func (s *Service) cachePath(login account.Account) string {
	return filepath.Join(s.teams.Paths.Cache, "hosted", login.Name+".json")
}

// load takes a missing or damaged cache for an empty one.
func (s *Service) load(login account.Account) (cache, error) {
	var cached cache
	_, err := jsonfile.Read(s.cachePath(login), formatVersion, &cached)
	if errors.Is(err, jsonfile.ErrDamaged) || err == nil && cached.Login != grantOf(login) {
		return cache{}, nil
	} else if err != nil {
		return cache{}, err
	}
	return cached, nil
}

// Cached returns the tools that enabled_tools allows, without asking Slack.
// Where none are on offer, the error says why.
func (s *Service) Cached() (Catalogue, error) {
	login, settings, err := s.source()
	if err != nil {
		return Catalogue{}, err
	}
	cached, err := s.load(login)
	catalogue := Catalogue{Workspace: login.Name, Fetched: cached.Fetched, Tools: []Tool{}}
	for _, described := range cached.Tools {
		tool, usable := parseTool(described)
		if usable && (len(settings.EnabledTools) == 0 || slices.Contains(settings.EnabledTools, tool.Name)) {
			catalogue.Tools = append(catalogue.Tools, tool)
		}
	}
	return catalogue, err
}

// List is Cached, except that it asks Slack the first time, and gives the
// reason for having no tools as a note. It fails only where no workspace is served at all.
func (s *Service) List(ctx context.Context) (Catalogue, error) {
	if _, err := s.teams.List(); err != nil {
		return Catalogue{}, err
	}
	catalogue, err := s.Cached()
	if err == nil && catalogue.Fetched.IsZero() {
		catalogue, err = s.Refresh(ctx)
	}
	if err != nil {
		catalogue = Catalogue{Tools: []Tool{}, Note: err.Error()}
	}
	return catalogue, nil
}

// Refresh asks Slack for its tools. If that fails, the cached ones stay.
func (s *Service) Refresh(ctx context.Context) (Catalogue, error) {
	login, _, err := s.source()
	if err != nil {
		return Catalogue{}, err
	}
	if _, err := s.load(login); err != nil {
		return Catalogue{}, err
	}
	client, err := s.client(login.Name)
	if err != nil {
		return Catalogue{}, err
	}
	tools, err := client.HostedTools(ctx)
	if err != nil {
		return Catalogue{}, err
	}
	if err := jsonfile.Write(s.cachePath(login), cache{Version: formatVersion, Login: grantOf(login), Fetched: s.teams.Now(), Tools: tools}); err != nil {
		return Catalogue{}, fault.New(fault.Unavailable, "cannot store the hosted tools: %w", err)
	}
	return s.Cached()
}

// KeepFresh refreshes the catalogue whenever it is old or missing, until ctx ends.
func (s *Service) KeepFresh(ctx context.Context) {
	var failedWith account.Credentials // a new login need not wait out the last one's failure
	var failedAt time.Time
	for {
		login, _, err := s.source()
		if err == nil && (login.Credentials != failedWith || s.teams.Now().Sub(failedAt) > retryAfter) {
			if cached, err := s.load(login); err == nil && s.teams.Now().Sub(cached.Fetched) > maxAge {
				if _, err := s.Refresh(slack.Background(ctx)); err != nil {
					failedWith, failedAt = login.Credentials, s.teams.Now()
				}
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(checkEvery):
		}
	}
}
