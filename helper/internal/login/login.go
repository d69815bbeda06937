// Package login signs in to Slack and out again: from a browser, from pasted or
// filed credentials, or with OAuth.
package login

import (
	"context"
	"slices"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/slack"
)

// Flow is one sign-in or sign-out, and the person at the other end of it.
type Flow struct {
	Paths    config.Paths
	Accounts *account.Store
	Config   config.Config
	Getenv   func(string) string

	// Workspace is the name to keep the login under. Empty means the workspace's own.
	Workspace string
	// AllowEnterprise is consent to using an Enterprise browser session. Only
	// the command line may set it.
	AllowEnterprise bool
	// Ask puts a yes-or-no question to the person. It is nil without a terminal.
	Ask func(question string) bool
	// Say tells the person what to do next.
	Say func(text string)
}

// Result is what a sign-in achieved.
type Result struct {
	Workspaces []account.Account `json:"workspaces"`
	Notes      []string          `json:"notes,omitempty"`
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
	err := f.Accounts.Edit(func(stored []account.Account) (_ []account.Account, err error) {
		stored, result.Workspaces, err = place(stored, verified, f.Workspace)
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
	warned := isSession && (found.IsEnterprise() || !found.ordinary && !f.AllowEnterprise && f.Ask != nil &&
		f.Ask("Is "+label(found.Account)+" part of an Enterprise organisation?"))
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

func (f Flow) consent(login account.Account) error {
	if f.AllowEnterprise || f.Ask != nil && f.Ask(enterpriseRisk+". `slackhand login --oauth` is the safe way in. Use the session for "+label(login)+" anyway?") {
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
		err = fault.From(err).Then("take the token and the d cookie from the same browser, while it is signed in")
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
		if login.Kind == account.Session && login.IsEnterprise() && !f.Config.Archive.SyncEnterprise {
			notes = append(notes, login.Name+" is an Enterprise session, so it does not sync by itself.")
		}
	}
	if slices.ContainsFunc(logins, func(login account.Account) bool { return login.Kind == account.Session }) {
		notes = append(notes, sessionRisk)
	}
	return notes
}

// client speaks for a login that is not in the store.
func (f Flow) client(login account.Account) (*slack.Client, error) {
	return slack.New(slack.Options{Account: login, Config: f.Config, Paths: f.Paths, Getenv: f.Getenv})
}

func (f Flow) network() (*slack.Network, error) { return slack.NewNetwork(f.Config.Slack, f.Getenv) }

func label(login account.Account) string {
	if name := ownName(login); name != "" {
		return name
	}
	return "this workspace"
}
