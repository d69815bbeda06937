package hosts

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/tidwall/sjson"

	"slackhand"
	"slackhand/helper/internal/build"
	"slackhand/helper/internal/config"
)

// adapters is the folder that the agents' links point into.
func (m Machine) adapters() string { return filepath.Join(m.Paths.Data, "adapters") }

// bundle is the part of the adapters that is both a Claude plugin and a Gemini
// extension. It stands apart, as Codex renames skills that lie inside a plugin.
const bundle = "bundle/"

// manifests maps each manifest to the place where its agent looks for it.
var manifests = map[string]string{
	"manifests/claude/plugin.json":           ".claude-plugin/plugin.json",
	"manifests/gemini/gemini-extension.json": "gemini-extension.json",
}

// render returns the adapters' files by their names in the folder.
func (m Machine) render() (map[string]string, error) {
	files := map[string]string{}
	err := fs.WalkDir(slackhand.Assets, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := slackhand.Assets.ReadFile(name)
		if err != nil {
			return err
		}
		text := string(content)
		switch folder, _, _ := strings.Cut(name, "/"); {
		case manifests[name] != "":
			files[bundle+manifests[name]], err = m.stamp(text)
		case name == "extension/binary.ts":
			quoted, _ := json.Marshal(m.Binary)
			files[name] = strings.Replace(text, `"slackhand"`, string(quoted), 1)
		case folder == "commands":
			files[name] = text
			files[strings.TrimSuffix(name, ".md")+".toml"], err = geminiCommand(text)
		case folder != "manifests":
			files[name] = text
		}
		return err
	})
	for name, text := range maps.Clone(files) {
		if strings.HasPrefix(name, "skills/") || strings.HasPrefix(name, "commands/") {
			files[bundle+name] = text
		}
	}
	files[geminiSkill+"/SKILL.md"] = strings.Replace(files["skills/slack/SKILL.md"], "name: slack\n", "name: "+geminiSkill+"\n", 1)
	return files, err
}

// stamp gives a manifest this binary's version and path.
func (m Machine) stamp(manifest string) (string, error) {
	manifest, err := sjson.Set(manifest, "version", build.Version)
	if err != nil {
		return "", err
	}
	return sjson.Set(manifest, "mcpServers."+serverName+".command", m.Binary)
}

// staleAdapters returns the files that are not as this binary has them, each
// with its right content. One that is no longer needed has none.
func (m Machine) staleAdapters() (map[string]string, error) {
	stale, err := m.render()
	if err != nil || !exists(m.adapters()) {
		return stale, err
	}
	folder := os.DirFS(m.adapters())
	return stale, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(folder, name)
		if want, needed := stale[name]; !needed {
			stale[name] = ""
		} else if want == string(content) {
			delete(stale, name)
		}
		return err
	})
}

// generate brings the adapters up to date, file by file, as agents may be running.
func (m Machine) generate() error {
	stale, err := m.staleAdapters()
	for name, content := range stale {
		file := filepath.Join(m.adapters(), name)
		if content == "" {
			err = errors.Join(err, os.Remove(file))
			continue
		}
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), config.DirMode), writeText(file, content))
	}
	return err
}

// link points from a place in an agent's folder to one of the adapters.
func (m Machine) link(part Part, place, adapter string) change {
	return change{Part: part, Kind: linkKind, Path: place, Value: filepath.Join(m.adapters(), adapter)}
}

// skillLinks link each skill's folder, as Codex ignores a linked SKILL.md.
func (m Machine) skillLinks(folder string) (links []change) {
	for _, skill := range assets("skills/*") {
		links = append(links, m.link(Links, filepath.Join(folder, skill), skill))
	}
	return links
}

// commandLinks link the commands that match, in the format that suffix names.
func (m Machine) commandLinks(folder, pattern, suffix string) (links []change) {
	for _, command := range assets("commands/" + pattern + ".md") {
		command = strings.TrimSuffix(command, ".md") + suffix
		links = append(links, m.link(Links, filepath.Join(folder, path.Base(command)), command))
	}
	return links
}

func assets(pattern string) []string {
	names, _ := fs.Glob(slackhand.Assets, pattern) // fails only on a malformed pattern
	return names
}
