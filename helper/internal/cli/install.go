package cli

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"slackhand/helper/internal/hosts"
	"slackhand/helper/internal/tools"
	"slackhand/helper/internal/view"
)

func (a *app) installCommands() []*cobra.Command {
	var options hosts.Options
	var allowReads, snippet bool
	install := &cobra.Command{
		Use:   "install",
		Short: "Set slackhand up in your coding agents",
		Long: "Registers the MCP server, and links the skills and slash commands, in each agent that is found.\n" +
			"Your other settings stay as they are. It is safe to repeat.",
		Example: "  slackhand install\n  slackhand install --agent claude --allow-reads\n  slackhand install --print",
		Args:    cobra.NoArgs,
		RunE: a.onMachine(func(machine hosts.Machine) error {
			if snippet {
				text, _ := json.MarshalIndent(machine.Snippet(), "", "  ") // it is plain data
				return a.print(machine.Snippet(), string(text)+"\n")
			}
			for _, tool := range tools.Definitions() {
				options.Tools = append(options.Tools, tool.Name)
			}
			if allowReads {
				options.ReadTools = tools.ReadOnlyNames()
			}
			return a.showOutcomes(view.Installed)(machine.Install(options))
		}),
	}
	install.Flags().BoolVar(&allowReads, "allow-reads", false, "stop Claude Code asking before each read")
	install.Flags().BoolVar(&snippet, "print", false, "only print the entry for any other MCP client")

	uninstall := &cobra.Command{
		Use:     "uninstall",
		Short:   "Take slackhand out of your agents; logins and archives stay",
		Example: "  slackhand uninstall\n  slackhand uninstall --agent codex --dry-run",
		Args:    cobra.NoArgs,
		RunE: a.onMachine(func(machine hosts.Machine) error {
			return a.showOutcomes(view.Uninstalled)(machine.Uninstall(options))
		}),
	}
	for _, command := range []*cobra.Command{install, uninstall} {
		command.Flags().StringSliceVar(&options.Agents, "agent", nil, "only these: "+strings.Join(hosts.Names(), ", "))
		command.Flags().BoolVar(&options.DryRun, "dry-run", false, "show each change, and make none")
		_ = command.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions(hosts.Names(), cobra.ShellCompDirectiveNoFileComp))
	}
	return []*cobra.Command{install, uninstall}
}

// onMachine makes a command of work on this user's agents.
func (a *app) onMachine(work func(hosts.Machine) error) func(*cobra.Command, []string) error {
	return func(*cobra.Command, []string) error {
		machine, err := hosts.Here(a.teams.Paths, a.Getenv)
		if err = cmp.Or(a.teams.CheckPersonal(), err); err != nil {
			return err
		}
		return work(machine)
	}
}

// showOutcomes prints a report, and fails if any agent did.
func (a *app) showOutcomes(asText func(hosts.Report) string) func(hosts.Report, error) error {
	return func(report hosts.Report, err error) error {
		err = show(a, asText)(report, err)
		if err == nil && slices.ContainsFunc(report.Agents, func(o hosts.Outcome) bool { return o.Failure != nil }) {
			return errReported
		}
		return err
	}
}
