// Package login signs in to Slack and out again: from a browser, from pasted or
// filed credentials, or with OAuth.
package login

import (
	"cmp"
	"context"
	"slices"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
)

// Flow is one sign-in or sign-out, and the person at the other end of it.
type Flow struct {
	teams     *team.Registry
	settings  config.Config
	workspace string // empty lets the workspace keep its own name

	// AllowEnterprise is consent to using an Enterprise browser session. Only
	// the command line may set it.
	AllowEnterprise bool
	// Ask puts a yes-or-no question to the person. It is nil without a terminal.
	Ask func(question string) bool
	// Say tells the person what to do next.
	Say func(text string)
}

// New prepares a flow for the named workspace, or for whichever one it reaches.
func New(teams *team.Registry, workspace string) (Flow, error) {
	if err := teams.CheckPersonal(); err != nil {
		return Flow{}, err
	}
	settings, err := teams.Config()
	if err == nil && workspace != "" {
		workspace, err = account.CleanName(workspace)
	}
	return Flow{teams: teams, settings: settings, workspace: workspace, Say: func(string) {}}, err
}

// SignIn takes the usual way: the files that the settings name, OAuth again
// where an OAuth login has broken, and otherwise the browser.
func (f Flow) SignIn(ctx context.Context) (Result, error) {
	if f.hasFiles() {
		return f.files(ctx)
	}
	if earlier, err := f.chosen(); err == nil && earlier.Problem != "" && earlier.Credentials.ClientID != "" {
		return f.OAuth(ctx, earlier.Credentials.ClientID)
	}
	return f.browser(ctx)
}

// chosen returns the named workspace, or else the first that is signed in, the default one first.
func (f Flow) chosen() (account.Account, error) {
	accounts, err := f.teams.List()
	if err != nil {
		return account.Account{}, err
	}
	var names []string
	for _, stored := range accounts {
		if !stored.SignedIn() {
			continue
		}
		if names = append(names, stored.Name); f.workspace == "" || f.workspace == stored.Name {
			return stored, nil
		}
	}
	return account.Account{}, fault.New(fault.NotFound, "there is no login to %s", cmp.Or(f.workspace, "any workspace")).
		Suggest(names...).Then("`slackhand workspaces` lists the workspaces")
}

// Result is what a sign-in or sign-out achieved.
type Result struct {
	Workspaces []account.Account `json:"workspaces"`
	Notes      []string          `json:"notes,omitempty"`
	Unfinished bool              `json:"-"` // the person is still signing in
}

// candidate is a login that Slack has not confirmed yet.
type candidate struct {
	account.Account
	// ordinary is set where the source shows that this is no Enterprise organisation.
	ordinary bool
}

const (
	enterpriseRisk = "Enterprise organisations can detect a tool on a browser session, and then sign its user out on every device and tell the admins"
	sessionRisk    = "A browser session is unofficial and acts as you. Slack may end it; use it only where you own the workspace or may automate it."
)

// admit verifies and stores the candidates. It fails only if none gets in.
func (f Flow) admit(ctx context.Context, candidates []candidate) (Result, error) {
	var result Result
	var verified []account.Account
	var firstErr error
	for _, found := range candidates {
		login, err := f.verify(ctx, found)
		if err == nil {
			verified = append(verified, login)
			continue
		}
		if firstErr == nil {
			firstErr = err
		}
		result.Notes = append(result.Notes, "Not signed in to "+label(found.Account)+": "+err.Error())
	}
	if len(verified) == 0 {
		return Result{}, firstErr
	}
	err := f.teams.Accounts.Edit(func(stored []account.Account) (_ []account.Account, err error) {
		stored, result.Workspaces, err = place(stored, verified, f.workspace)
		return stored, err
	})
	if err != nil {
		return Result{}, err
	}
	result.Notes = append(result.Notes, f.advice(result.Workspaces)...)
	return result, nil
}

// verify makes at most one API call, and none for a session that is known to
// be an Enterprise one unless the person has agreed.
func (f Flow) verify(ctx context.Context, found candidate) (account.Account, error) {
	isSession := found.Kind == account.Session
	warned := isSession && found.IsEnterprise()
	if isSession && !warned && !found.ordinary && !f.AllowEnterprise {
		warned = f.agrees("Is " + label(found.Account) + " part of an Enterprise organisation?")
	}
	if warned {
		if err := f.consent(found.Account); err != nil {
			return account.Account{}, err
		}
	}
	login, err := f.identify(ctx, found.Account)
	if err == nil && isSession && login.IsEnterprise() && !warned {
		err = f.consent(login)
	}
	if found.URL != "" && login.IsEnterprise() {
		login.Name = ownName(found.Account) // Slack has answered with the address of the whole organisation
	}
	return login, err
}

func (f Flow) agrees(question string) bool { return f.Ask != nil && f.Ask(question) }

func (f Flow) consent(login account.Account) error {
	if f.AllowEnterprise || f.agrees(enterpriseRisk+". `slackhand login --oauth` is the safe way in. Use the session for "+label(login)+" anyway?") {
		return nil
	}
	return fault.New(fault.AuthFailed, "%s is part of an Enterprise organisation, so its session was not kept. %s", label(login), enterpriseRisk).
		Then("run `slackhand login --oauth`; to accept the risk instead, the user adds --allow-enterprise to `slackhand login` on the command line")
}

func (f Flow) identify(ctx context.Context, login account.Account) (account.Account, error) {
	if login.Credentials.Token == "" {
		network, err := f.network()
		if err != nil {
			return login, err
		}
		defer network.Close()
		if err := network.DeriveToken(ctx, &login); err != nil {
			return login, err
		}
	}
	client, err := f.client(login)
	if err != nil {
		return login, err
	}
	defer client.Close()
	identified, err := client.Identify(ctx)
	if fault.Is(err, fault.AuthFailed) && login.Kind == account.Session {
		err = fault.From(err).Then("take the token and the d cookie from the same browser, while it is signed in, each whole and on one line")
	} else if fault.Is(err, fault.AuthFailed) {
		err = fault.From(err).Then("check that the token is whole, and has not been revoked")
	}
	return identified, err
}

func (f Flow) advice(logins []account.Account) (notes []string) {
	for _, login := range logins {
		if missing := MissingScopes(login); len(missing) > 0 {
			notes = append(notes, scopesNote(login, missing))
		}
		if login.Kind == account.Session && login.IsEnterprise() && !f.settings.Archive.SyncEnterprise {
			notes = append(notes, login.Name+" is an Enterprise session, so it does not sync by itself.")
		}
	}
	if all, _ := f.teams.List(); len(all) > 0 && named(logins, all[0].Name) < 0 {
		notes = append(notes, "The default workspace is still "+all[0].Name+"; `slackhand workspaces use "+logins[0].Name+"` changes that.")
	}
	if slices.ContainsFunc(logins, func(login account.Account) bool { return login.Kind == account.Session }) {
		notes = append(notes, sessionRisk)
	}
	return notes
}

// client speaks for a login that is not in the store.
func (f Flow) client(login account.Account) (*slack.Client, error) {
	return slack.New(slack.Options{Account: login, Config: f.settings, Paths: f.teams.Paths, Getenv: f.teams.Getenv})
}

func (f Flow) network() (*slack.Network, error) {
	return slack.NewNetwork(f.settings.Slack, f.teams.Getenv)
}

func label(login account.Account) string {
	if name := ownName(login); name != "" {
		return name
	}
	return "this workspace"
}
