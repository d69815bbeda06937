package hosts_test

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"slackhand"
	"slackhand/helper/internal/tools"
)

// prose returns the text of the embedded files that match.
func prose(t *testing.T, pattern string) string {
	names, _ := fs.Glob(slackhand.Assets, pattern)
	var all strings.Builder
	for _, name := range names {
		text, err := slackhand.Assets.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		all.Write(text)
	}
	return all.String()
}

func TestSkillsAndCommandsMatchTheCatalogue(t *testing.T) {
	skills := prose(t, "skills/*/SKILL.md")
	known := []string{"auth_failed"}
	for _, tool := range tools.Definitions() {
		if !strings.Contains(skills, "`"+tool.Name) {
			t.Errorf("no skill names the tool %s", tool.Name)
		}
		known = append(known, tool.Name)
		known = append(known, regexp.MustCompile(`\w+`).FindAllString(string(tool.RawInputSchema), -1)...)
	}
	for _, match := range regexp.MustCompile("`([a-z]+_[a-z_]+)`").FindAllStringSubmatch(skills+prose(t, "commands/*"), -1) {
		if !slices.Contains(known, match[1]) {
			t.Errorf("%s is no tool and no argument", match[1])
		}
	}
}

func TestCommandsMeanTheSameInEveryAgent(t *testing.T) {
	// Agents number arguments differently, read @name as a file, and run !`…` and !{…}.
	if special := regexp.MustCompile("\\$\\d|@|![`{]").FindString(prose(t, "commands/*")); special != "" {
		t.Errorf("a command holds %q", special)
	}
}
