package config

import (
	"cmp"
	"path/filepath"
	"strings"

	"slackhand/helper/fault"
)

// Modes of everything that slackhand stores.
const (
	DirMode  = 0o700
	FileMode = 0o600
)

// Paths are the places where slackhand keeps things. None need exist yet.
type Paths struct {
	Config string `json:"config"` // the file config.toml
	Data   string `json:"data"`   // accounts, archives and generated adapters
	State  string `json:"state"`  // locks, pacing, the outbox, forum and bridge state
	Cache  string `json:"cache"`  // what can be fetched again
}

// FindPaths follows SLACKHAND_HOME, or else the XDG variables and HOME.
func FindPaths(getenv func(string) string) (Paths, error) {
	if root := getenv("SLACKHAND_HOME"); root != "" {
		root, err := filepath.Abs(root)
		return PathsUnder(root), err
	}
	home := getenv("HOME")
	if home == "" {
		return Paths{}, fault.New(fault.Invalid, "HOME is not set").Then("set HOME or SLACKHAND_HOME")
	}
	xdg := func(variable, usual string) string {
		return filepath.Join(cmp.Or(getenv(variable), filepath.Join(home, usual)), "slackhand")
	}
	return Paths{
		Config: filepath.Join(xdg("XDG_CONFIG_HOME", ".config"), "config.toml"),
		Data:   xdg("XDG_DATA_HOME", ".local/share"),
		State:  xdg("XDG_STATE_HOME", ".local/state"),
		Cache:  xdg("XDG_CACHE_HOME", ".cache"),
	}, nil
}

// PathsUnder puts everything in one folder.
func PathsUnder(root string) Paths {
	return Paths{
		Config: filepath.Join(root, "config.toml"),
		Data:   filepath.Join(root, "data"),
		State:  filepath.Join(root, "state"),
		Cache:  filepath.Join(root, "cache"),
	}
}

// Archive is the folder of one workspace's log, index and saved files.
func (p Paths) Archive(workspace string) string {
	return filepath.Join(p.Data, "workspaces", workspace)
}

// WorkspaceState is the folder of one workspace's locks and pacing.
func (p Paths) WorkspaceState(workspace string) string {
	return filepath.Join(p.State, "workspaces", workspace)
}

// ExpandHome reads a leading ~/ as the home folder, where no shell has done so.
func ExpandHome(path string, getenv func(string) string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(getenv("HOME"), rest)
	}
	return path
}

// OfSetting returns the file that a setting names. A relative path starts beside config.toml.
func (p Paths) OfSetting(path string, getenv func(string) string) string {
	if path = ExpandHome(path, getenv); path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(p.Config), path)
}
