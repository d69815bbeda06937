package workspace

import (
	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/config"
)

// Info describes a workspace that this machine is signed in to, or has an archive of.
type Info struct {
	Name string `json:"name"`
	Team string `json:"team,omitempty"`
	URL  string `json:"url,omitempty"`
	User string `json:"user,omitempty"`
	// Login is session, user or bot; local for an archive without one; or demo.
	Login   string `json:"login"`
	Default bool   `json:"default"`
	// Problem says why the login no longer works.
	Problem string `json:"problem,omitempty"`
}

// Workspaces lists the workspaces, the default one first.
func (c *Client) Workspaces() ([]Info, error) {
	accounts, err := c.teams.List()
	all := make([]Info, len(accounts))
	for i, a := range accounts {
		all[i] = Info{Name: a.Name, Team: a.TeamName, URL: a.URL, User: a.UserName, Login: string(a.Kind), Default: i == 0, Problem: a.Problem}
	}
	return all, err
}

// Use makes a workspace the default one, for every program on this machine, and lists the workspaces.
func (c *Client) Use(name string) ([]Info, error) {
	chosen, err := c.teams.Team(name)
	if err != nil {
		return nil, err
	}
	if chosen.Account.Kind != account.Demo {
		if err := config.Set(c.teams.Paths.Config, "default_workspace", chosen.Account.Name); err != nil {
			return nil, err
		}
	}
	all, err := c.Workspaces()
	if err == nil && all[0].Name != chosen.Account.Name {
		return nil, fault.New(fault.Invalid, "the demo cannot be the default beside a real workspace").Then("name it in each call: --workspace %s", chosen.Account.Name)
	}
	return all, err
}
