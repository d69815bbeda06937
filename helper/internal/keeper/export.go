package keeper

import (
	"bufio"
	"context"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/export"
	"slackhand/helper/internal/team"
)

// Exported says what Export wrote, and where.
type Exported struct {
	Workspace string `json:"workspace"`
	Path      string `json:"path"`
	export.Written
}

// Export writes a workspace's archive as a new ZIP in Slack's layout, except
// what the settings exclude. The file appears whole or not at all.
func Export(ctx context.Context, from *team.Team, path string, progress Progress) (Exported, error) {
	if _, err := os.Lstat(path); err == nil {
		return Exported{}, fault.New(fault.Invalid, "%s already exists", path).Then("name a new ZIP file")
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(config.FileMode))
	if err != nil {
		return Exported{}, fault.New(fault.Invalid, "cannot write %s: %w", path, err).Then("name a file in a folder that exists and that you may write to")
	}
	defer file.Cleanup() //nolint:errcheck // what made it necessary is the error to report
	buffered := bufio.NewWriter(file)
	written, err := export.Write(ctx, buffered, from.Archive, optionsFor(ctx, from, progress))
	if err == nil {
		err = buffered.Flush()
	}
	if err == nil {
		err = file.CloseAtomicallyReplace()
	}
	return Exported{from.Account.Name, path, written}, err
}
