package cli

import (
	"github.com/spf13/cobra"

	"slackhand/helper/internal/view"
	"slackhand/helper/workspace"
)

func (a *app) fileCommands() []*cobra.Command {
	var request workspace.FileRequest
	command := &cobra.Command{
		Use:   "file ID",
		Short: "Read a file, a canvas or a list, and save it",
		Long: "Prints text, the text of a PDF, a canvas as Markdown or a list as a table, and where the file is saved.\n" +
			"In place of the ID give the file's link, the link of a message that shares it, or '#name' for a channel's canvas.",
		Example: "  slackhand file F0123ABCD\n  slackhand file F0123ABCD --save --json | jq -r .path\n  slackhand file '#operations'",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			request.Workspace, request.File = a.workspace, args[0]
			return show(a, view.File)(a.client.ReadFile(command.Context(), request))
		},
	}
	command.Flags().BoolVar(&request.Save, "save", false, "only save the file and print its path")
	command.Flags().BoolVar(&request.Offline, "offline", false, "answer from the saved copy alone")
	command.Flags().StringVar(&request.Cursor, "cursor", "", "go on where an earlier page ended")
	return []*cobra.Command{command}
}
