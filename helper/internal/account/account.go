// Package account keeps the list of workspaces, and the login of each.
package account

import (
	"net/url"
	"strings"
	"unicode"

	"slackhand/helper/fault"
	"slackhand/helper/message"
)

// Kind says how a workspace is reached.
type Kind string

// The kinds are part of the stored format and of the JSON output.
const (
	Session Kind = "session" // a browser's xoxc token and d cookie
	User    Kind = "user"    // an xoxp token, pasted or from OAuth
	Bot     Kind = "bot"     // an xoxb token
	Local   Kind = "local"   // imported or signed out: the archive only
	Demo    Kind = "demo"    // the sample workspace
)

// Account is a workspace and who the user is in it. Neither printing it nor
// encoding it as JSON shows a credential.
type Account struct {
	Name         string   `json:"name"`
	Kind         Kind     `json:"kind"`
	TeamID       string   `json:"team_id,omitempty"`
	TeamName     string   `json:"team_name,omitempty"`
	URL          string   `json:"url,omitempty"`
	EnterpriseID string   `json:"enterprise_id,omitempty"`
	UserID       string   `json:"user_id,omitempty"`
	UserName     string   `json:"user_name,omitempty"`
	Scopes       []string `json:"scopes,omitempty"`
	// Problem says why the login no longer works. Nothing is sent to Slack
	// until a new login clears it.
	Problem string `json:"problem,omitempty"`

	Credentials Credentials `json:"-"`
}

// SignedIn reports whether the account has a login, working or not.
func (a Account) SignedIn() bool { return a.Kind == Session || a.Kind == User || a.Kind == Bot }

// IsEnterprise reports whether the workspace is part of an Enterprise organisation.
func (a Account) IsEnterprise() bool {
	return a.EnterpriseID != "" || strings.HasPrefix(a.TeamID, "E") || strings.Contains(a.Host(), ".enterprise.")
}

// Host is the host of the workspace's address, or "" when that is not known.
func (a Account) Host() string {
	address, err := url.Parse(a.URL)
	if err != nil {
		return ""
	}
	return strings.ToLower(address.Host)
}

// LoginCommand is the command that signs in again in the same way.
func (a Account) LoginCommand() string {
	switch {
	case a.Credentials.ClientID != "":
		return "slackhand login --oauth"
	case a.Credentials.TokenFile == "" && (a.Kind == User || a.Kind == Bot):
		return "slackhand login --paste"
	}
	return "slackhand login"
}

const maxNameBytes = 64

// CleanName returns a workspace name as it is stored: in lower case, with
// hyphens for spaces, and safe as the name of a folder.
func CleanName(typed string) (string, error) {
	name := strings.Join(strings.Fields(strings.ToLower(message.Trim(typed))), "-")
	unsafe := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.N, unicode.M) && !strings.ContainsRune("._-", r)
	}
	if name == "" || len(name) > maxNameBytes || strings.ContainsFunc(name, unsafe) || strings.ContainsAny(name[:1], "._-") {
		return "", fault.New(fault.Invalid, "%.80q cannot be the name of a workspace", typed).
			Then("use up to %d letters, digits, dots, hyphens and underscores, and begin with a letter or digit", maxNameBytes)
	}
	return name, nil
}
