// Package service writes the systemd user unit or launchd agent that keeps
// slackhand running. Starting and stopping it is left to the user.
package service

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/hosts"
)

// Options choose the service and say how to treat it.
type Options struct {
	Bridge bool   // the bridge, not the sync
	GOOS   string // empty means this system
	DryRun bool
	Force  bool // replace or remove a file that is not as slackhand would write it
}

// Result is what was done, or in a dry run what would be.
type Result struct {
	Path     string   `json:"path"`
	DryRun   bool     `json:"dry_run"`
	Changed  bool     `json:"changed"`
	Content  string   `json:"content,omitempty"`
	Commands []string `json:"commands"` // for the user to run next
}

// Install writes the unit.
func Install(m hosts.Machine, options Options) (Result, error) {
	u, old, err := find(m, options)
	if err != nil {
		return Result{}, err
	}
	result := Result{Path: u.path, DryRun: options.DryRun, Changed: old != u.content, Content: withoutPasswords(u.content), Commands: u.start}
	if options.DryRun || !result.Changed {
		return result, nil
	}
	if old != "" && !options.Force {
		return Result{}, fault.New(fault.Invalid, "%s exists, with other content", u.path).
			Then("compare it with what --dry-run prints, and replace it with --force")
	}
	for _, folder := range []string{filepath.Dir(u.path), m.Paths.State} {
		if err := os.MkdirAll(folder, config.DirMode); err != nil {
			return Result{}, err
		}
	}
	return result, renameio.WriteFile(u.path, []byte(u.content), config.FileMode)
}

// Uninstall removes the unit.
func Uninstall(m hosts.Machine, options Options) (Result, error) {
	u, old, err := find(m, options)
	if err != nil || old == "" {
		return Result{Path: u.path, Commands: []string{}}, err
	}
	if !strings.Contains(old, mark) && !options.Force {
		return Result{}, fault.New(fault.Invalid, "%s was not written by slackhand", u.path).Then("remove it with --force")
	}
	if !options.DryRun {
		_ = os.Remove(u.enabledLink) // there is one only if the service was enabled
		err = os.Remove(u.path)
	}
	return Result{Path: u.path, DryRun: options.DryRun, Changed: true, Commands: u.stop}, err
}

// Check looks at the services that are installed. Having none is no fault.
func Check(ctx context.Context, m hosts.Machine) ([]hosts.Finding, error) {
	var findings []hosts.Finding
	for _, options := range []Options{{}, {Bridge: true}} {
		u, content, err := find(m, options)
		if err != nil {
			return nil, err
		}
		if content != "" {
			findings = append(findings, u.check(ctx, content, options.Bridge))
		}
	}
	if len(findings) == 0 {
		findings = []hosts.Finding{{Name: "service", Detail: "none; `slackhand service install` syncs while no agent runs"}}
	}
	return findings, nil
}

func (u unit) check(ctx context.Context, content string, bridge bool) hosts.Finding {
	name, install := "service", "slackhand service install --force"
	if bridge {
		name, install = "bridge service", install+" --bridge"
	}
	if !strings.Contains(content, u.program) {
		return hosts.Finding{Name: name, Detail: u.path + " does not run " + u.program, Fix: "run `" + install + "`"}
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if exec.CommandContext(ctx, u.running[0], u.running[1:]...).Run() != nil {
		return hosts.Finding{Name: name, Detail: u.path + " is not running", Fix: "run `" + strings.Join(u.start, " && ") + "`"}
	}
	return hosts.Finding{Name: name, Detail: u.path + " is running"}
}

// find returns the unit, and what its file holds now.
func find(m hosts.Machine, options Options) (unit, string, error) {
	u, err := newUnit(m, options)
	if err != nil {
		return u, "", err
	}
	content, err := os.ReadFile(u.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return u, string(content), err
}

// withoutPasswords hides the login in a proxy's address.
func withoutPasswords(content string) string {
	return regexp.MustCompile(`(?i)(_proxy(?:=|</key>\s*<string>)(?:\w+://)?).*@`).ReplaceAllString(content, "${1}…@")
}
