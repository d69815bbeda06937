package service

import (
	"cmp"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"slackhand"
	"slackhand/helper/fault"
	"slackhand/helper/internal/hosts"
)

// mark is in every unit that slackhand writes.
const mark = "Written by `slackhand service install`."

// job is what a service is to run, on any system.
type job struct {
	name, description string
	command           []string
	environment       [][2]string
}

// unit is a job as one system's service manager sees it.
type unit struct {
	path, content string
	program       string   // the binary's path, as the content spells it
	enabledLink   string   // what `systemctl enable` creates
	start, stop   []string // lines for the user's shell
	running       []string // a command that succeeds while the service runs
}

func newUnit(m hosts.Machine, options Options) (unit, error) {
	switch system := strings.ToLower(cmp.Or(options.GOOS, runtime.GOOS)); system {
	case "linux":
		return newJob(m, options).systemd(cmp.Or(m.Getenv("XDG_CONFIG_HOME"), filepath.Join(m.Getenv("HOME"), ".config"))), nil
	case "darwin", "macos":
		return newJob(m, options).launchd(m.Getenv("HOME"), m.Paths.State), nil
	default:
		return unit{}, fault.New(fault.Invalid, "there is no service for %q", system).Suggest("linux", "darwin")
	}
}

func newJob(m hosts.Machine, options Options) job {
	j := job{name: "slackhand", description: "Keep slackhand's archives synced and the agent forum watched", command: []string{m.Binary, "sync", "--watch"}}
	// A service starts without the shell's variables.
	variables := hosts.Variables()
	if options.Bridge {
		j = job{name: "slackhand-bridge", description: "Relay Slack threads to a coding agent", command: []string{m.Binary, "bridge", "run"}}
		variables = append(variables, "PATH") // to find the agent
	}
	for _, name := range variables {
		value := m.Getenv(name)
		if value == "" {
			continue
		}
		if name == "SLACKHAND_HOME" {
			value = filepath.Dir(m.Paths.Config) // it may have been relative
		}
		j.environment = append(j.environment, [2]string{name, value})
	}
	return j
}

func (j job) systemd(configHome string) unit {
	program := systemdWord(j.command[0])
	values := map[string]string{"description": j.description, "command": program + " " + strings.Join(j.command[1:], " ")}
	for _, variable := range j.environment {
		values["environment"] += "\nEnvironment=" + systemdWord(variable[0]+"="+variable[1])
	}
	const systemctl = "systemctl --user "
	folder, file := filepath.Join(configHome, "systemd", "user"), j.name+".service"
	return unit{
		path: filepath.Join(folder, file), content: fill("slackhand.service", values), program: program,
		enabledLink: filepath.Join(folder, "default.target.wants", file),
		start:       []string{systemctl + "daemon-reload", systemctl + "enable --now " + file},
		stop:        []string{systemctl + "stop " + file, systemctl + "daemon-reload"},
		running:     strings.Fields(systemctl + "is-active " + file),
	}
}

func (j job) launchd(home, state string) unit {
	values := map[string]string{"name": j.name, "log": html.EscapeString(filepath.Join(state, j.name+".log"))}
	for _, word := range j.command {
		values["command"] += "\n    <string>" + html.EscapeString(word) + "</string>"
	}
	for _, variable := range j.environment {
		values["environment"] += "\n    <key>" + variable[0] + "</key>\n    <string>" + html.EscapeString(variable[1]) + "</string>"
	}
	file := filepath.Join("Library", "LaunchAgents", j.name+".plist")
	return unit{
		path: filepath.Join(home, file), content: fill("slackhand.plist", values), program: html.EscapeString(j.command[0]),
		start:   []string{"launchctl bootstrap gui/$(id -u) ~/" + file},
		stop:    []string{"launchctl bootout gui/$(id -u)/" + j.name},
		running: []string{"launchctl", "print", fmt.Sprintf("gui/%d/%s", os.Getuid(), j.name)},
	}
}

func fill(manifest string, values map[string]string) string {
	layout, _ := slackhand.Assets.ReadFile("manifests/service/" + manifest) // it is embedded
	return os.Expand(string(layout), func(name string) string { return values[name] })
}

// systemdWord quotes a value where it needs that. A percent sign would start a specifier.
func systemdWord(value string) string {
	if quoted := strconv.Quote(value); strings.ContainsAny(quoted, ` \'`) {
		value = quoted
	}
	return strings.ReplaceAll(value, "%", "%%")
}
