package view

import (
	"strings"

	"slackhand/helper/internal/hosted"
	"slackhand/helper/internal/login"
)

// SignedIn prints the workspaces that a login reached.
func SignedIn(result login.Result) string {
	var text Text
	if result.Unfinished {
		text.Line("Waiting for the user to sign in. The sign-in finishes by itself; call login again to wait for its result.")
	}
	for _, joined := range result.Workspaces {
		text.Line("Signed in to %s as @%s (%s).", joined.Name, joined.UserName, join(", ", joined.Host(), logins[string(joined.Kind)]))
	}
	text.End(result.Notes, "")
	return text.String()
}

// SignedOut prints the workspace that a logout left.
func SignedOut(result login.Result) string {
	var text Text
	for _, left := range result.Workspaces {
		text.Line("Signed out of %s. Its archive can still be read and searched.", left.Name)
	}
	text.End(result.Notes, "")
	return text.String()
}

// OwnTools prints the names of slackhand's tools.
func OwnTools(names []string) string {
	return Count(len(names), "tool", "tools") + " of slackhand's own: " + strings.Join(names, ", ") + "\n"
}

// HostedTools prints a catalogue, with the first line of each description.
func HostedTools(catalogue hosted.Catalogue) string {
	var text Text
	if catalogue.Note != "" {
		text.Line("note: %s", catalogue.Note)
		return text.String()
	}
	text.Heading(Count(len(catalogue.Tools), "hosted tool", "hosted tools")+" in "+catalogue.Workspace, "fetched "+Minute(catalogue.Fetched))
	for _, tool := range catalogue.Tools {
		summary, _, _ := strings.Cut(tool.Description, "\n")
		text.Line("%s%s: %.160s", tool.Name, when(!tool.ReadOnly, " (needs approval)"), summary)
	}
	return text.String()
}

// HostedResult prints a hosted tool's answer as one entry, since it holds other people's words.
func HostedResult(result hosted.Result) string {
	var text Text
	text.Line("Slack's hosted server in %s · %s\n%s", result.Workspace, DataWarning, result.Text)
	return text.String()
}
