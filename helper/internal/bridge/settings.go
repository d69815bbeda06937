package bridge

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/shlex"

	"slackhand/helper/fault"
	"slackhand/helper/internal/bridge/agent"
	"slackhand/helper/internal/config"
	"slackhand/helper/message"
)

// anyDM stands for all DMs in allowed_channel_ids.
const anyDM = "DM"

// settings are the configuration checked, with IDs and paths in one form.
type settings struct {
	config.Bridge
	command []string
}

func checkSettings(given config.Bridge, paths config.Paths, home string) (s settings, err error) {
	s.Bridge = given
	if s.AllowedUserIDs, err = userIDs("bridge.allowed_user_ids", given.AllowedUserIDs); err != nil {
		return s, err
	}
	people := slices.DeleteFunc(slices.Clone(s.AllowedUserIDs), isBotID)
	if len(people) == 0 {
		return s, fault.New(fault.Invalid, "bridge.allowed_user_ids names nobody, so there is nobody to serve").
			Then("run `slackhand bridge init`, or `slackhand config set bridge.allowed_user_ids U…`")
	}
	if s.ApproverUserIDs, err = userIDs("bridge.approver_user_ids", given.ApproverUserIDs); err != nil {
		return s, err
	}
	if len(s.ApproverUserIDs) == 0 {
		s.ApproverUserIDs = people[:1]
	}
	s.AllowedChannelIDs = cleanIDs(given.AllowedChannelIDs)
	for _, id := range s.AllowedChannelIDs {
		if id != anyDM && !message.IsConversationID(id) {
			return s, notAChannel("bridge.allowed_channel_ids", id)
		}
	}
	s.Projects = map[string]string{}
	for channel, folder := range given.Projects {
		if channel = strings.ToUpper(message.Trim(channel)); !message.IsConversationID(channel) {
			return s, notAChannel("bridge.projects", channel)
		}
		if s.Projects[channel], err = checkProject(underHome(folder, home), paths); err != nil {
			return s, err
		}
	}
	s.command, err = findCommand(given.AgentCmd, home)
	return s, err
}

// cleanIDs takes IDs in any case, several in one entry, and as Slack writes a mention.
func cleanIDs(typed []string) (ids []string) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(typed, " "), ",", " ")) {
		if word = message.Trim(word); strings.HasPrefix(word, "<") {
			word, _, _ = strings.Cut(strings.Trim(word, "<@#>"), "|")
		}
		if id := strings.ToUpper(word); id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func isBotID(id string) bool {
	matched, _ := regexp.MatchString(`^B[A-Z]*[0-9][A-Z0-9]*$`, id) // the pattern is valid
	return matched
}

func userIDs(source string, typed []string) ([]string, error) {
	if all := strings.Join(typed, " "); agent.Redact(all) != all {
		return nil, fault.New(fault.Invalid, "%s holds a token", source).Then("give member IDs, such as U012AB3CD")
	}
	ids := cleanIDs(typed)
	for _, id := range ids {
		if !message.IsPersonID(id) && !isBotID(id) {
			return nil, fault.New(fault.Invalid, "%s: %.40q is not a member ID such as U012AB3CD", source, id).
				Then("open the person's profile in Slack, and choose ⋮, Copy member ID")
		}
	}
	return ids, nil
}

func notAChannel(setting, id string) error {
	return fault.New(fault.Invalid, "%s: %.40q is not a channel ID such as C012AB3CD", setting, id).
		Then("Slack shows it at the foot of the channel's details")
}

func underHome(path, home string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	return path
}

// checkProject refuses a folder in which the agent could read the owner's logins and archive unasked.
func checkProject(folder string, paths config.Paths) (string, error) {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() || !filepath.IsAbs(folder) {
		return "", fault.New(fault.Invalid, "bridge.projects: %q is not the full path of a folder", folder).Then("correct the setting")
	}
	// To opencode the whole repository is inside.
	reach := repositoryOf(folder)
	if reach == "" {
		reach = folder
	}
	for _, private := range []string{paths.Data, paths.State} {
		if within, err := filepath.Rel(resolved(reach), resolved(private)); err == nil && filepath.IsLocal(within) {
			return "", fault.New(fault.Invalid, "bridge.projects: %s holds %s, which the agent must not read", reach, private).
				Then("choose a folder, or a repository, that is only the project")
		}
	}
	return filepath.Clean(folder), nil
}

// resolved follows the links in as much of the path as exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}

// repositoryOf returns the top of the git repository that the folder lies in, or "".
func repositoryOf(folder string) string {
	for folder = resolved(folder); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return folder
		}
	}
	return ""
}

// findCommand gives the program and any script their full paths, as the agent starts in another folder.
func findCommand(line, home string) ([]string, error) {
	const next = "set bridge.agent_cmd or --agent-cmd to an ACP agent, such as \"opencode acp\""
	words, err := shlex.Split(line)
	if err != nil || len(words) == 0 {
		return nil, fault.New(fault.Invalid, "the agent's command is empty or has an unclosed quote").Then(next)
	}
	for i := range words {
		words[i] = underHome(words[i], home)
		if info, err := os.Stat(words[i]); i > 0 && err == nil && info.Mode().IsRegular() && strings.ContainsAny(words[i], "./") {
			if words[i], err = filepath.Abs(words[i]); err != nil {
				return nil, err
			}
		}
	}
	program, err := exec.LookPath(words[0])
	if err != nil {
		return nil, fault.New(fault.NotFound, "cannot find the agent's program %q", words[0]).Then(next)
	}
	words[0], err = filepath.Abs(program)
	return words, err
}

func (s settings) serves(channel string) bool {
	return len(s.AllowedChannelIDs) == 0 || slices.Contains(s.AllowedChannelIDs, channel) ||
		isDM(channel) && slices.Contains(s.AllowedChannelIDs, anyDM)
}

func (s settings) allows(user string) bool { return slices.Contains(s.AllowedUserIDs, user) }

func (s settings) approves(user string) bool { return slices.Contains(s.ApproverUserIDs, user) }

func isDM(channel string) bool { return strings.HasPrefix(channel, "D") }
