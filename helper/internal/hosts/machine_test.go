package hosts

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slackhand/helper/internal/config"
)

// home is a Machine in a temporary folder, with slackhand's own files elsewhere.
type home struct {
	Machine
	t   *testing.T
	dir string
	env map[string]string
}

func newHome(t *testing.T, files map[string]string) *home {
	h := &home{t: t, dir: t.TempDir()}
	h.env = map[string]string{"HOME": h.dir}
	h.Machine = Machine{Binary: "/opt/my tools/slackhand", Paths: config.PathsUnder(t.TempDir()), Getenv: func(name string) string { return h.env[name] }}
	for name, content := range files {
		h.write(name, content)
	}
	return h
}

func (h *home) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *home) path(name string) string { return filepath.Join(h.dir, name) }

func (h *home) write(name, content string) {
	h.t.Helper()
	h.must(os.MkdirAll(filepath.Dir(h.path(name)), 0o755))
	h.must(os.WriteFile(h.path(name), []byte(content), 0o644))
}

func (h *home) read(name string) string {
	h.t.Helper()
	content, err := os.ReadFile(h.path(name))
	h.must(err)
	return string(content)
}

// edit changes a file as its user would.
func (h *home) edit(name, old, replacement string) {
	h.t.Helper()
	h.expect(name, old)
	h.write(name, strings.Replace(h.read(name), old, replacement, 1))
}

func (h *home) expect(name string, parts ...string) {
	h.t.Helper()
	for _, part := range parts {
		if !strings.Contains(h.read(name), part) {
			h.t.Fatalf("%s lacks %q:\n%s", name, part, h.read(name))
		}
	}
}

// snapshot describes everything in the home: modes, contents and link targets.
func (h *home) snapshot() map[string]string {
	all := map[string]string{}
	h.must(filepath.Walk(h.dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content = h.read(path[len(h.dir):])
		}
		all[path[len(h.dir):]] = fmt.Sprint(info.Mode(), " ", content)
		return nil
	}))
	return all
}

func (h *home) expectSame(want map[string]string) {
	h.t.Helper()
	if diff := cmp.Diff(want, h.snapshot()); diff != "" {
		h.t.Fatalf("the home differs (-want +got):\n%s", diff)
	}
}

// run does what must succeed for every agent, and returns all the steps.
func (h *home) run(operation func(Options) (Report, error), options Options) (steps []Step) {
	h.t.Helper()
	report, err := operation(options)
	h.must(err)
	for _, outcome := range report.Agents {
		if outcome.Failure != nil {
			h.t.Fatalf("%s: %v", outcome.Agent, outcome.Failure)
		}
		steps = append(steps, outcome.Steps...)
	}
	return steps
}

func (h *home) install(agents ...string) []Step {
	h.t.Helper()
	return h.run(h.Install, Options{Agents: agents})
}

func (h *home) uninstall(agents ...string) []Step {
	h.t.Helper()
	return h.run(h.Uninstall, Options{Agents: agents})
}

// faults returns the fix of each failed check, by the check's name.
func (h *home) faults() map[string]string {
	h.t.Helper()
	findings, err := h.Check()
	h.must(err)
	fixes := map[string]string{}
	for _, finding := range findings {
		if finding.Fix != "" {
			fixes[finding.Name] = finding.Fix
		}
	}
	return fixes
}
