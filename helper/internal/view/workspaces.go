package view

import "slackhand/helper/workspace"

// logins puts the kinds of account into words.
var logins = map[string]string{
	"session": "browser session", "user": "user token", "bot": "bot token", "local": "archive only", "demo": "made-up sample",
}

// Workspaces prints a line for each workspace.
func Workspaces(all []workspace.Info) string {
	var text Text
	for _, w := range all {
		text.Heading(w.Name+when(w.Default, " (default)"), w.URL, logins[w.Login]+when(w.User != "", " of @"+w.User), w.Problem)
	}
	if len(all) == 0 {
		text.Line("no workspaces; sign in with the login tool or `slackhand login`")
	}
	return text.String()
}
