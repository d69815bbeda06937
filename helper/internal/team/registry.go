package team

import (
	"cmp"
	"errors"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/directory"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// BridgedVariable marks the environment of an agent that other people drive
// through the bridge. Under it no workspace is served.
const BridgedVariable = "SLACKHAND_BRIDGED"

// Registry opens the workspaces of this machine. It reads accounts and settings
// on every request, so a running server follows a new login or configuration.
type Registry struct {
	Paths    config.Paths
	Accounts *account.Store
	Getenv   func(string) string
	Now      func() time.Time
	// Default, if set, is the workspace of a request that names none, whatever the settings say.
	Default string

	mutex sync.Mutex
	open  map[string]*Team
}

// NewRegistry touches no file.
func NewRegistry(paths config.Paths, getenv func(string) string) *Registry {
	return &Registry{Paths: paths, Accounts: account.NewStore(paths), Getenv: getenv, Now: time.Now, open: map[string]*Team{}}
}

// Config returns the settings as they are now.
func (r *Registry) Config() (config.Config, error) { return config.Load(r.Paths.Config) }

// CheckPersonal refuses a process that runs under the bridge.
func (r *Registry) CheckPersonal() error {
	if r.Getenv(BridgedVariable) == "" {
		return nil
	}
	return fault.New(fault.Unavailable, "this agent runs under the Slack bridge, where no personal account is served").
		Then("answer from the thread alone")
}

// List returns the accounts, the default one first.
func (r *Registry) List() ([]account.Account, error) {
	accounts, _, err := r.load()
	return accounts, err
}

func (r *Registry) load() ([]account.Account, config.Config, error) {
	if err := r.CheckPersonal(); err != nil {
		return nil, config.Config{}, err
	}
	settings, err := r.Config()
	if err != nil {
		return nil, settings, err
	}
	accounts, err := r.Accounts.List()
	rank := func(a account.Account) int {
		switch {
		case a.Kind == account.Demo:
			return 2
		case strings.EqualFold(a.Name, settings.DefaultWorkspace):
			return 0
		}
		return 1
	}
	slices.SortStableFunc(accounts, func(a, b account.Account) int { return rank(a) - rank(b) })
	return accounts, settings, err
}

// Team opens the workspace with the name, team ID or address; the default one for "".
func (r *Registry) Team(name string) (*Team, error) { return r.For(name, message.Target{}) }

// For opens the workspace that a target lies in: the one that a link names, and otherwise as Team does.
func (r *Registry) For(name string, target message.Target) (*Team, error) {
	accounts, settings, err := r.load()
	if err != nil {
		return nil, err
	}
	if len(accounts) == 0 {
		return nil, notSignedIn(settings)
	}
	name = cmp.Or(message.Trim(name), r.Default)
	if link := cmp.Or(target.Host, target.Team); link != "" && link != "slack.com" && link != "app.slack.com" {
		linked := slices.DeleteFunc(slices.Clone(accounts), func(a account.Account) bool { return !answersTo(a, link) })
		// An export does not give its address, and an Enterprise link may name the organisation.
		unsure := func(a account.Account) bool { return a.URL == "" || a.IsEnterprise() }
		switch {
		case len(linked) > 0:
			accounts = linked
			if !slices.ContainsFunc(linked, func(a account.Account) bool { return answersTo(a, name) }) {
				name = ""
			}
		case name == "" && !unsure(accounts[0]):
			return nil, fault.New(fault.NotFound, "the link is into %s, which is not one of your workspaces", link).
				Suggest(namesOf(accounts)...).Then("sign in to it with `slackhand login`, or name the workspace")
		}
	}
	if name == "" {
		return r.openTeam(accounts[0], settings)
	}
	index := slices.IndexFunc(accounts, func(a account.Account) bool { return strings.EqualFold(a.Name, name) })
	if index < 0 {
		index = slices.IndexFunc(accounts, func(a account.Account) bool { return answersTo(a, name) })
	}
	if index < 0 {
		return nil, fault.New(fault.NotFound, "there is no workspace %q", name).
			Suggest(namesOf(accounts)...).Then("name one of these, or run `slackhand login`")
	}
	return r.openTeam(accounts[index], settings)
}

func notSignedIn(settings config.Config) error {
	if settings.TokenFile != "" || settings.CookieFile != "" {
		return fault.New(fault.AuthFailed, "token_file and cookie_file have not given a login").
			Then("call the login tool or run `slackhand login`, which says why; it opens no browser")
	}
	return fault.New(fault.AuthFailed, "not signed in to any Slack workspace").
		Then("call the login tool or run `slackhand login`; `slackhand demo` loads a sample")
}

// Select opens the named workspace, or every real one for "all" or "*".
func (r *Registry) Select(name string) ([]*Team, error) {
	team, err := r.Team(name)
	if name = message.Trim(name); !fault.Is(err, fault.NotFound) || name != "*" && !strings.EqualFold(name, "all") {
		return []*Team{team}, err
	}
	all, err := r.All()
	if len(all) > 1 {
		all = slices.DeleteFunc(all, func(t *Team) bool { return t.Account.Kind == account.Demo })
	}
	return all, err
}

// All opens every workspace, the default one first.
func (r *Registry) All() ([]*Team, error) {
	accounts, settings, err := r.load()
	if err != nil {
		return nil, err
	}
	teams := make([]*Team, len(accounts))
	for i, owner := range accounts {
		if teams[i], err = r.openTeam(owner, settings); err != nil {
			return nil, err
		}
	}
	return teams, nil
}

func (r *Registry) openTeam(owner account.Account, settings config.Config) (_ *Team, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	last := r.open[owner.Name]
	if last != nil && reflect.DeepEqual(last.Account, owner) && reflect.DeepEqual(last.Config, settings) {
		return last, nil
	}
	team := &Team{Account: owner, Config: settings, Paths: r.Paths, Now: func() time.Time { return r.Now() }}
	if owner.SignedIn() {
		team.Slack, err = slack.New(slack.Options{Account: owner, Accounts: r.Accounts, Config: settings, Paths: r.Paths, Getenv: r.Getenv})
		if err != nil {
			return nil, err
		}
	}
	if last != nil {
		team.Archive = last.Archive
	} else if team.Archive, err = archive.Open(r.Paths.Archive(owner.Name)); err != nil {
		return nil, err
	}
	team.Directory = directory.New(owner, team.Slack, team.Archive, team.Now)
	r.open[owner.Name] = team
	return team, nil
}

// Close closes every archive that was opened.
func (r *Registry) Close() (err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, team := range r.open {
		err = errors.Join(err, team.Archive.Close())
	}
	clear(r.open)
	return err
}

func answersTo(owner account.Account, name string) bool {
	aliases := []string{owner.Name, owner.Name + ".slack.com", owner.TeamID, owner.TeamName, owner.EnterpriseID}
	if address, err := url.Parse(owner.URL); err == nil {
		aliases = append(aliases, address.Host)
	}
	name = strings.TrimSuffix(strings.TrimPrefix(name, "https://"), "/")
	return name != "" && slices.ContainsFunc(aliases, func(alias string) bool { return strings.EqualFold(alias, name) })
}

func namesOf(accounts []account.Account) (all []string) {
	for _, owner := range accounts {
		all = append(all, owner.Name)
	}
	return all
}
