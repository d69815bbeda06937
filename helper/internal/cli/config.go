package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
)

func (a *app) configCommands() []*cobra.Command {
	return []*cobra.Command{parent("config", "Show and change settings",
		&cobra.Command{
			Use:               "get [KEY]",
			Short:             "Print one setting, or all",
			Example:           "  slackhand config get archive.days",
			Args:              cobra.MaximumNArgs(1),
			ValidArgsFunction: completeKey,
			RunE:              func(_ *cobra.Command, args []string) error { return a.printSettings(args) },
		},
		&cobra.Command{
			Use:               "set KEY VALUE",
			Short:             "Change a setting",
			Example:           "  slackhand config set archive.days 365\n  slackhand config set exclude '#hr,dm'",
			Args:              cobra.ExactArgs(2),
			ValidArgsFunction: completeKey,
			RunE: func(_ *cobra.Command, args []string) error {
				return a.changeSetting(args[0], func(path string) error { return config.Set(path, args[0], args[1]) })
			},
		},
		&cobra.Command{
			Use:               "reset KEY",
			Short:             "Give a setting its default again",
			Example:           "  slackhand config reset archive.days",
			Args:              cobra.ExactArgs(1),
			ValidArgsFunction: completeKey,
			RunE: func(_ *cobra.Command, args []string) error {
				return a.changeSetting(args[0], func(path string) error { return config.Reset(path, args[0]) })
			},
		},
		&cobra.Command{
			Use:     "paths",
			Short:   "Print where things are kept",
			Example: "  slackhand config paths",
			Args:    cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error {
				p := a.teams.Paths
				return a.print(p, fmt.Sprintf("config  %s\ndata    %s\nstate   %s\ncache   %s\n", p.Config, p.Data, p.State, p.Cache))
			},
		},
	)}
}

func (a *app) printSettings(keys []string) error {
	current, err := a.teams.Config()
	if err != nil {
		return err
	}
	if len(keys) == 1 {
		setting, err := current.Setting(keys[0])
		if err != nil {
			return err
		}
		text, bare := setting.Value().(string)
		if !bare {
			text = setting.TOML()
		}
		return a.print(map[string]any{setting.Key: setting.Value()}, text+"\n")
	}
	values := map[string]any{}
	var text strings.Builder
	for _, setting := range current.Settings() {
		values[setting.Key] = setting.Value()
		fmt.Fprintf(&text, "%s = %s\n", setting.Key, setting.TOML())
	}
	return a.print(values, text.String())
}

func (a *app) changeSetting(key string, change func(path string) error) error {
	if err := a.teams.CheckPersonal(); err != nil {
		return err
	}
	setting, err := new(config.Default()).Setting(key)
	if err != nil {
		return err
	}
	if setting.IsGuard() && !a.onTerminal() {
		return fault.New(fault.WriteDisabled, "%s decides what agents may do, so only a person at a terminal changes it", setting.Key).
			Then("run this in a terminal, or edit %s", a.teams.Paths.Config)
	}
	if err := change(a.teams.Paths.Config); err != nil {
		return err
	}
	return a.printSettings([]string{key})
}

func completeKey(_ *cobra.Command, args []string, _ string) (keys []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		for _, setting := range new(config.Default()).Settings() {
			keys = append(keys, cobra.CompletionWithDesc(setting.Key, setting.Doc))
		}
	}
	return keys, cobra.ShellCompDirectiveNoFileComp
}
