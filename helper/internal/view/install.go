package view

import (
	"slices"
	"strings"

	"slackhand/helper/internal/hosts"
	"slackhand/helper/internal/service"
)

// Installed prints what install did to each agent, and what to do next.
func Installed(report hosts.Report) string {
	var text Text
	for _, outcome := range report.Agents {
		state := "already set up"
		if changed(outcome) {
			state = when(report.DryRun, "would be ") + "set up"
		}
		text.outcome(outcome, state+"; you approve each write "+outcome.Approval, report.DryRun)
	}
	switch {
	case len(report.Agents) == 0:
		text.Line("No coding agent was found. Name one with --agent, or see `slackhand install --print` for any MCP client.")
	case !report.DryRun && slices.ContainsFunc(report.Agents, changed):
		text.Line("Restart any agent that is running.")
	}
	if !report.DryRun {
		text.Line("To sign in: slackhand login")
		text.Line("To sync and watch the forum while no agent runs (optional): slackhand service install")
	}
	return text.String()
}

// Uninstalled prints what uninstall took back, and what it left.
func Uninstalled(report hosts.Report) string {
	var text Text
	for _, outcome := range report.Agents {
		state := "nothing to remove"
		if changed(outcome) {
			state = when(report.DryRun, "would be ") + "removed"
		}
		text.outcome(outcome, state, report.DryRun)
	}
	if len(report.Agents) == 0 {
		text.Line("slackhand is not installed in any agent.")
	}
	text.Line("Logins, archives and any service stay: see `slackhand config paths` and `slackhand service uninstall`.")
	return text.String()
}

func changed(outcome hosts.Outcome) bool {
	return slices.ContainsFunc(outcome.Steps, func(step hosts.Step) bool { return step.Action != hosts.Keep })
}

// outcome lists every step of a dry run, and otherwise only what the user may not expect.
func (t *Text) outcome(outcome hosts.Outcome, state string, dryRun bool) {
	if outcome.Failure != nil {
		state = "failed: " + outcome.Failure.Error()
	}
	t.Line("%s: %s", outcome.Title, state)
	for _, step := range outcome.Steps {
		if step.Action == hosts.Keep {
			t.Line("  kept, as part of your own set-up: %s", step.Place)
		} else if dryRun {
			t.Line("  %s %s", step.Action, step.Place)
		}
	}
}

// ServiceInstalled prints where the unit is, and the lines that start it.
func ServiceInstalled(result service.Result) string {
	var text Text
	switch {
	case result.DryRun:
		text.Line("Would write %s:", result.Path)
		text.WriteString("\n" + result.Content + "\n")
	case result.Changed:
		text.Line("Wrote %s", result.Path)
	default:
		text.Line("%s is up to date.", result.Path)
	}
	text.Line("To start it:\n%s", strings.Join(result.Commands, "\n"))
	return text.String()
}

// ServiceUninstalled prints what was removed, and the lines that stop it.
func ServiceUninstalled(result service.Result) string {
	var text Text
	switch {
	case !result.Changed:
		text.Line("There is no %s", result.Path)
	case result.DryRun:
		text.Line("Would remove %s", result.Path)
	default:
		text.Line("Removed %s", result.Path)
		text.Line("To stop it, if it runs:\n%s", strings.Join(result.Commands, "\n"))
	}
	return text.String()
}
