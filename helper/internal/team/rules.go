package team

import (
	"cmp"
	"context"
	"path"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/message"
)

// Matches reports whether any rule of a setting such as writes.allow names the
// conversation. A rule is a target, or "dm" for every DM and group DM.
func (t *Team) Matches(ctx context.Context, rules []string, conversation message.Conversation) (bool, error) {
	rule, err := t.firstMatch(ctx, rules, conversation)
	return rule != "", err
}

func (t *Team) firstMatch(ctx context.Context, rules []string, conversation message.Conversation) (string, error) {
	for _, rule := range rules {
		matches, err := t.ruleMatches(ctx, rule, conversation)
		if err != nil {
			problem := fault.From(err)
			return "", fault.New(problem.Code, "the rule %q in config.toml: %s", rule, problem.Message).
				Suggest(problem.Candidates...).Then("%s", cmp.Or(problem.Next, "correct it"))
		}
		if matches {
			return rule, nil
		}
	}
	return "", nil
}

func (t *Team) ruleMatches(ctx context.Context, rule string, conversation message.Conversation) (bool, error) {
	if word := strings.ToLower(message.Trim(rule)); word == "dm" || word == "dms" {
		return conversation.Kind.IsDirect(), nil
	}
	target, err := message.ParseTarget(rule)
	switch {
	case err != nil:
		return false, fault.New(fault.Invalid, "%w", err)
	case target.Message != 0:
		return false, fault.New(fault.Invalid, "a rule names a conversation, not a message")
	case conversation.ID != "" && strings.EqualFold(cmp.Or(target.ID, target.Name), conversation.ID):
		return true, nil
	case target.Name != "":
		return t.Directory.IsNamed(ctx, conversation, target.Name)
	case conversation.Name != "" && strings.EqualFold(mistakableID(target), conversation.Name):
		_, isID, err := t.Archive.Conversation(ctx, target.ID)
		return !isID, err
	case target.ID != "":
		return false, nil
	case target.Glob != "":
		return MatchesGlob(target.Glob, conversation), CheckGlob(target.Glob)
	case !conversation.Kind.IsDirect():
		return false, nil
	}
	direct, err := t.Directory.IsWith(ctx, conversation, target.People)
	if fault.Is(err, fault.NotFound) { // the rules serve every workspace, and not all have that person
		return false, nil
	}
	return direct, err
}

// CheckGlob refuses a malformed pattern.
func CheckGlob(glob string) error {
	if _, err := path.Match(glob, ""); err != nil {
		return fault.New(fault.Invalid, "%q is not a valid pattern", glob).Then("use * for any text, as in team-*")
	}
	return nil
}

// MatchesGlob reports whether a channel's name fits the pattern. No DM does.
func MatchesGlob(glob string, conversation message.Conversation) bool {
	matches, _ := path.Match(glob, strings.ToLower(conversation.Name))
	return matches && !conversation.Kind.IsDirect()
}
