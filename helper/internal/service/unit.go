package service

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"text/template"

	"slackhand"
	"slackhand/helper/fault"
	"slackhand/helper/internal/hosts"
)

// mark is in every unit that slackhand writes.
const mark = "Written by `slackhand service install`."

// unit is one service, as one system's service manager sees it. The exported
// fields are for the templates.
type unit struct {
	Name, Description string
	Binary            string
	Args              []string
	Environment       map[string]string
	Log               string // launchd keeps no log of its own

	template    string
	path        string
	enabledLink string   // what `systemctl enable` creates
	start, stop []string // lines for the user's shell
	running     []string // a command that succeeds while the service runs
}

func newUnit(m hosts.Machine, options Options) (unit, error) {
	u := unit{
		Name: "slackhand", Description: "Keep slackhand's archives synced and the agent forum watched",
		Binary: m.Binary, Args: []string{"sync", "--watch"}, Environment: map[string]string{},
	}
	// A service starts without the shell's variables.
	variables := hosts.Variables()
	if options.Bridge {
		u.Name, u.Description = "slackhand-bridge", "Relay Slack threads to a coding agent"
		u.Args = []string{"bridge", "run"}
		variables = append(variables, "PATH") // to find the agent
	}
	for _, name := range variables {
		if value := m.Getenv(name); value != "" {
			u.Environment[name] = value
		}
	}
	if u.Environment["SLACKHAND_HOME"] != "" {
		u.Environment["SLACKHAND_HOME"] = filepath.Dir(m.Paths.Config) // it may have been relative
	}

	switch system := strings.ToLower(cmp.Or(options.GOOS, runtime.GOOS)); system {
	case "linux":
		u.forSystemd(cmp.Or(m.Getenv("XDG_CONFIG_HOME"), filepath.Join(m.Getenv("HOME"), ".config")))
	case "darwin", "macos":
		u.forLaunchd(m.Getenv("HOME"), m.Paths.State)
	default:
		return u, fault.New(fault.Invalid, "there is no service for %q", system).Suggest("linux", "darwin")
	}
	return u, nil
}

func (u *unit) forSystemd(configHome string) {
	folder, file := filepath.Join(configHome, "systemd", "user"), u.Name+".service"
	u.template, u.path = "systemd.tmpl", filepath.Join(folder, file)
	u.enabledLink = filepath.Join(folder, "default.target.wants", file)
	const systemctl = "systemctl --user "
	u.start = []string{systemctl + "daemon-reload", systemctl + "enable --now " + file}
	u.stop = []string{systemctl + "stop " + file, systemctl + "daemon-reload"}
	u.running = strings.Fields(systemctl + "is-active " + file)
}

func (u *unit) forLaunchd(home, state string) {
	file := filepath.Join("Library", "LaunchAgents", u.Name+".plist")
	u.template, u.path = "launchd.tmpl", filepath.Join(home, file)
	u.Log = filepath.Join(state, u.Name+".log")
	u.start = []string{"launchctl bootstrap gui/$(id -u) ~/" + file}
	u.stop = []string{"launchctl bootout gui/$(id -u)/" + u.Name}
	u.running = []string{"launchctl", "print", fmt.Sprintf("gui/%d/%s", os.Getuid(), u.Name)}
}

func (u unit) render() (string, error) {
	functions := template.FuncMap{"join": strings.Join, "systemd": systemdWord}
	layout, err := template.New(u.template).Funcs(functions).ParseFS(slackhand.Assets, "manifests/service/"+u.template)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = layout.Execute(&text, u)
	return text.String(), err
}

// systemdWord quotes a value where it needs that. A percent sign would start a specifier.
func systemdWord(value string) string {
	if quoted := strconv.Quote(value); strings.ContainsAny(quoted, ` \'`) {
		value = quoted
	}
	return strings.ReplaceAll(value, "%", "%%")
}
