package service

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/hosts"
)

// machine has a binary whose path needs quoting in both formats.
func machine(t *testing.T, env map[string]string) hosts.Machine {
	home := t.TempDir()
	binary := filepath.Join(home, "R&D 100% <tools>", "slackhand")
	write(t, binary, "#!/bin/sh\n")
	return hosts.Machine{Binary: binary, Paths: config.PathsUnder(home), Getenv: func(name string) string {
		if name == "HOME" {
			return home
		}
		return env[name]
	}}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

func install(t *testing.T, m hosts.Machine, options Options) Result {
	t.Helper()
	result, err := Install(m, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestSystemdAcceptsTheUnits(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("systemd is for Linux")
	}
	m := machine(t, map[string]string{"PATH": "/opt/my agents:/bin", "TZ": "Europe/Madrid"})
	for command, options := range map[string]Options{"sync --watch": {}, "bridge run": {Bridge: true}} {
		result := install(t, m, options)
		verify := exec.Command("systemd-analyze", "--user", "verify", result.Path)
		verify.Env = []string{"HOME=" + m.Getenv("HOME"), "XDG_RUNTIME_DIR=" + t.TempDir()}
		if output, err := verify.CombinedOutput(); err != nil || strings.Contains(string(output), "slackhand") {
			t.Errorf("systemd-analyze: %v\n%s\n%s", err, output, result.Content)
		}
		if !strings.Contains(result.Content, `/slackhand" `+command+"\nEnvironment=") {
			t.Errorf("the unit does not run %s:\n%s", command, result.Content)
		}
		if has := strings.Contains(result.Content, `Environment="PATH=/opt/my agents:/bin"`); has != options.Bridge {
			t.Errorf("%s: PATH passed on = %v", command, has)
		}
	}
}

func TestLaunchdAgentKeepsPathsAsText(t *testing.T) {
	m := machine(t, nil)
	result := install(t, m, Options{GOOS: "darwin"})
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
	}
	if err := xml.Unmarshal([]byte(result.Content), &plist); err != nil {
		t.Fatal(err)
	}
	if want := []string{m.Binary, "sync", "--watch"}; !slices.Equal(plist.Arguments, want) {
		t.Errorf("arguments = %q, want %q", plist.Arguments, want)
	}
	if want := "launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/slackhand.plist"; result.Commands[0] != want {
		t.Errorf("commands = %q", result.Commands)
	}
}

func TestAProxysPasswordIsStoredButNotShown(t *testing.T) {
	m := machine(t, map[string]string{"HTTPS_PROXY": "http://me:hunter2@127.0.0.1:3128"})
	for _, system := range []string{"linux", "darwin"} {
		result := install(t, m, Options{GOOS: system})
		stored, _ := os.ReadFile(result.Path)
		if strings.Contains(result.Content, "hunter2") || !strings.Contains(string(stored), "hunter2") {
			t.Errorf("shown:\n%s\nstored:\n%s", result.Content, stored)
		}
		if info, _ := os.Stat(result.Path); info.Mode() != config.FileMode {
			t.Errorf("mode = %v", info.Mode())
		}
	}
}

func TestOnlyForceTouchesAnotherUnit(t *testing.T) {
	m := machine(t, nil)
	path := install(t, m, Options{DryRun: true}).Path
	if _, err := os.Stat(path); err == nil {
		t.Fatal("a dry run wrote the unit")
	}
	write(t, path, "the user's own")
	_, installErr := Install(m, Options{})
	_, uninstallErr := Uninstall(m, Options{})
	if kept, _ := os.ReadFile(path); !fault.Is(installErr, fault.Invalid) || !fault.Is(uninstallErr, fault.Invalid) || string(kept) != "the user's own" {
		t.Fatalf("install: %v; uninstall: %v; file: %q", installErr, uninstallErr, kept)
	}
	if !install(t, m, Options{Force: true}).Changed || install(t, m, Options{}).Changed {
		t.Error("want --force to replace it, and a second install to change nothing")
	}
	for _, wantChange := range []bool{true, false} {
		if result, err := Uninstall(m, Options{}); err != nil || result.Changed != wantChange {
			t.Errorf("uninstall = %+v, %v", result, err)
		}
	}
	if _, err := Install(m, Options{GOOS: "plan9"}); !fault.Is(err, fault.Invalid) {
		t.Errorf("plan9: %v", err)
	}
}

func TestCheckNamesEachFix(t *testing.T) {
	m, programs := machine(t, nil), t.TempDir()
	t.Setenv("PATH", programs)
	expect := func(fix string) {
		t.Helper()
		findings, err := Check(t.Context(), m)
		if err != nil || len(findings) != 1 || !strings.Contains(findings[0].Fix, fix) || (fix == "") != (findings[0].Fix == "") {
			t.Errorf("findings = %+v, %v; want the fix %q", findings, err, fix)
		}
	}
	expect("")
	expect(install(t, m, Options{}).Commands[0])
	write(t, filepath.Join(programs, "systemctl"), "#!/bin/sh\n")
	write(t, filepath.Join(programs, "launchctl"), "#!/bin/sh\n")
	expect("")
	m.Binary = "/elsewhere/slackhand"
	expect("service install --force")
}
