// Package doctor checks an installation, and says how to fix what is wrong with it.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/build"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/hosts"
	"slackhand/helper/internal/login"
	"slackhand/helper/internal/service"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
)

const slackPatience = 15 * time.Second

// Check goes on past a failure, so that one run shows them all. Its only call
// to Slack asks each login who it is.
func Check(ctx context.Context, teams *team.Registry) ([]hosts.Finding, error) {
	if err := teams.CheckPersonal(); err != nil {
		return nil, err
	}
	settings, err := teams.Config()
	findings := []hosts.Finding{binary(), finding("configuration", teams.Paths.Config, err), modes(teams.Paths)}
	if err == nil {
		findings = append(findings, workspaces(ctx, teams, settings)...)
	}
	findings = append(findings, browser(settings.Login, teams.Getenv))
	machine, err := hosts.Here(teams.Paths, teams.Getenv)
	if err != nil {
		return append(findings, finding("agents", "", err)), nil
	}
	agents, err := machine.Check()
	if err != nil {
		agents = append(agents, finding("agents", "", err))
	}
	services, err := service.Check(ctx, machine)
	if err != nil {
		services = append(services, finding("service", "", err))
	}
	return slices.Concat(findings, agents, services), nil
}

// finding passes with the detail, or fails with the error's cause and next step.
func finding(name, detail string, err error) hosts.Finding {
	if err == nil {
		return hosts.Finding{Name: name, Detail: detail}
	}
	problem := fault.From(err)
	return hosts.Finding{Name: name, Detail: problem.Message, Fix: cmp.Or(problem.Next, "remove the cause, and run `slackhand doctor` again")}
}

func binary() hosts.Finding {
	path, err := os.Executable()
	detail := fmt.Sprintf("%s, %s/%s, at %s", build.Version, runtime.GOOS, runtime.GOARCH, path)
	if _, missing := exec.LookPath("slackhand"); missing != nil {
		detail += "; not on PATH, which agents do not need"
	}
	return finding("binary", detail, err)
}

// modes looks at the folders that hold credentials and messages. Nothing
// inside them can be reached by others while they are closed.
func modes(paths config.Paths) hosts.Finding {
	var open []string
	for _, folder := range []string{paths.Data, paths.State, paths.Cache} {
		inside, _ := filepath.Glob(filepath.Join(folder, "*.json"))
		for _, path := range append(inside, folder) {
			if info, err := os.Stat(path); err == nil && info.Mode().Perm()&^fs.FileMode(config.DirMode) != 0 {
				open = append(open, "'"+strings.ReplaceAll(path, "'", `'\''`)+"'")
			}
		}
	}
	if len(open) > 0 {
		return hosts.Finding{Name: "file modes", Detail: "other users can open slackhand's files", Fix: "chmod go-rwx " + strings.Join(open, " ")}
	}
	return hosts.Finding{Name: "file modes", Detail: "only you can open slackhand's files"}
}

// browser passes without one, since there are other ways to sign in; not with a wrong setting.
func browser(settings config.Login, getenv func(string) string) hosts.Finding {
	path, err := login.FindBrowser(settings, getenv)
	if err != nil && settings.Browser == "" {
		return hosts.Finding{Name: "browser", Detail: "none to sign in with; `slackhand login --paste` and `--oauth` need none"}
	}
	return finding("browser", path, err)
}

func workspaces(ctx context.Context, teams *team.Registry, settings config.Config) (findings []hosts.Finding) {
	if err := login.AdoptFiles(ctx, teams); err != nil {
		findings = append(findings, finding("secret files", "", err))
	}
	accounts, err := teams.List()
	if err == nil && len(accounts) == 0 {
		_, err = teams.Team("")
	}
	if err != nil {
		return append(findings, finding("login", "", err))
	}
	if chosen := settings.DefaultWorkspace; chosen != "" && !strings.EqualFold(chosen, accounts[0].Name) {
		findings = append(findings, hosts.Finding{
			Name: "default workspace", Detail: fmt.Sprintf("default_workspace is %q, but %s is used", chosen, accounts[0].Name),
			Fix: "run `slackhand workspaces use NAME`",
		})
	}
	for _, owner := range accounts {
		t, err := teams.Team(owner.Name)
		if err != nil {
			findings = append(findings, finding(owner.Name, "", err))
			continue
		}
		if t.Slack != nil {
			findings = append(findings, loginOf(ctx, t))
		}
		findings = append(findings, archiveOf(ctx, t))
	}
	return findings
}

func loginOf(ctx context.Context, t *team.Team) hosts.Finding {
	identity, err := t.Slack.Identify(slack.WaitUntil(ctx, time.Now().Add(slackPatience)))
	if missing := login.MissingScopes(identity); err == nil && len(missing) > 0 {
		err = fault.New(fault.AuthFailed, "the token lacks the scopes %s", strings.Join(missing, ", ")).
			Then("add them to your Slack app, and run `%s`", t.Account.LoginCommand())
	}
	return finding(t.Account.Name+" login", fmt.Sprintf("%s login of @%s", t.Account.Kind, identity.UserName), err)
}

func archiveOf(ctx context.Context, t *team.Team) hosts.Finding {
	stats, err := t.Archive.Stats(ctx)
	if err != nil {
		err = fault.From(err).Then("run `slackhand archive verify --workspace %s`", t.Account.Name)
	}
	return finding(t.Account.Name+" archive", fmt.Sprintf("%d messages", stats.Messages), err)
}
