package hosts

import (
	"path"
	"path/filepath"
	"slices"

	"slackhand/helper/internal/hosts/jsonc"
)

// opencodeConfirm is the tool that sends, as opencode names it.
const opencodeConfirm = serverName + "_" + confirmTool

// opencode runs every tool unasked, unless a permission rule says "ask". A plugin keeps that rule in force.
var opencode = agent{
	name:   "opencode",
	title:  "opencode",
	folder: func(m Machine) string { return filepath.Join(m.place("XDG_CONFIG_HOME", ".config"), "opencode") },
	setup:  setUpOpencode,
}

func setUpOpencode(m Machine, folder string, _ Options) (setup, error) {
	// opencode merges these files, and the last has the last word.
	var files []string
	for _, name := range []string{"config.json", "opencode.json", "opencode.jsonc"} {
		if file := filepath.Join(folder, name); exists(file) || name == "opencode.json" {
			files = append(files, file)
		}
	}
	file := files[len(files)-1]
	for _, earlier := range files[:len(files)-1] {
		if err := m.noOtherServer(earlier, "mcp"); err != nil {
			return setup{}, err
		}
	}

	wanted := setup{approval: "in opencode's permission dialog"}
	obstacle := opencodeObstacle(files)
	if obstacle == "" {
		wanted.changes = []change{
			{Part: Dialog, Kind: ruleKind, Path: file, Keys: []string{"permission", opencodeConfirm}, Value: "ask"},
			m.link(Dialog, filepath.Join(folder, "plugins", "slackhand.ts"), "extension/opencode.ts"),
		}
	} else {
		wanted.approval = "with `slackhand approve` in a terminal, because " + obstacle
	}
	server := change{
		Part: Registration, Kind: memberKind, Path: file, Keys: []string{"mcp", serverName},
		Value: object{"type": "local", "command": append([]any{m.Binary}, serve(obstacle == "")...)},
	}
	wanted.changes = slices.Concat(wanted.changes, []change{server},
		m.skillLinks(folder), m.commandLinks(filepath.Join(folder, "commands"), "*", ".md"))
	return wanted, nil
}

// opencodeObstacle names a setting of the user's that an "ask" rule in the last
// file cannot prevail over, or returns "".
func opencodeObstacle(files []string) string {
	last := files[len(files)-1]
	lastRules, err := readList(last, "permission")
	if err != nil {
		return `"permission" in ` + last + " is one word, not a set of rules"
	}
	for _, file := range files {
		if rules, _ := readList(file, "permission"); rules != nil && rules.Index(opencodeConfirm) >= 0 {
			// A key keeps the rank that its first file gave it.
			outranked := file != last && (allows(rules) || allows(lastRules))
			if outranked || rules.Entries[rules.Index(opencodeConfirm)].Value() != "ask" {
				return file + " has its own rule for " + opencodeConfirm
			}
		}
		if name := permissiveAgent(file); name != "" {
			return "the agent " + name + " in " + file + " would not ask"
		}
	}
	return ""
}

// permissiveAgent names an agent whose own rules, which come after the general
// ones, let it send unasked.
func permissiveAgent(file string) string {
	agents, _ := readList(file, "agent")
	if agents == nil {
		return ""
	}
	for _, entry := range agents.Entries {
		settings, _ := entry.Value().(object)
		rules, _ := readList(file, "agent", entry.Key, "permission")
		tools, _ := readList(file, "agent", entry.Key, "tools")
		if settings["permission"] == "allow" || allows(rules) || allows(tools) {
			return entry.Key
		}
	}
	return ""
}

// allows reports whether the last rule that matches the sending tool lets it run.
func allows(rules *jsonc.List) bool {
	if rules == nil {
		return false
	}
	for _, rule := range slices.Backward(rules.Entries) {
		if matched, _ := path.Match(rule.Key, opencodeConfirm); matched {
			action := rule.Value()
			if patterns, ok := action.(object); ok {
				action = patterns["*"]
			}
			return action == "allow" || action == true
		}
	}
	return false
}

// overruled reports whether a later rule beside this one lets the tool run.
func overruled(rule change) bool {
	rules, _, _ := locate(rule)
	return allows(rules)
}
