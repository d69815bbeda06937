package team

import (
	"cmp"
	"context"
	"path"
	"slices"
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
	case target.ID != "":
		return target.ID == conversation.ID, nil
	case target.Name != "":
		return strings.EqualFold(target.Name, conversation.Name), nil
	case target.Glob != "":
		if _, err := path.Match(target.Glob, ""); err != nil {
			return false, fault.New(fault.Invalid, "%w", err)
		}
		return MatchesGlob(target.Glob, conversation), nil
	case !conversation.Kind.IsDirect():
		return false, nil
	}
	direct, err := t.Directory.IsWith(ctx, conversation, target.People)
	if fault.Is(err, fault.NotFound) { // the rules serve every workspace, and not all have that person
		return false, nil
	}
	return direct, err
}

// MatchesGlob reports whether a channel's name fits the pattern. No DM does.
func MatchesGlob(glob string, conversation message.Conversation) bool {
	matches, _ := path.Match(glob, strings.ToLower(conversation.Name))
	return matches && !conversation.Kind.IsDirect()
}

// Excluded reports whether the setting exclude names the conversation. One that
// a rule has named stays excluded when it is renamed, for as long as the rule stands.
func (t *Team) Excluded(ctx context.Context, conversation message.Conversation) (bool, error) {
	if len(t.Config.Exclude) == 0 {
		return false, nil
	}
	key := "excluded/" + conversation.ID
	var rule string
	if _, err := t.Archive.State(ctx, key, &rule); err != nil || rule != "" && slices.Contains(t.Config.Exclude, rule) {
		return true, err
	}
	rule, err := t.firstMatch(ctx, t.Config.Exclude, conversation)
	if rule == "" {
		return err != nil, err
	}
	return true, t.Archive.SetState(ctx, key, rule)
}

// Permitted returns the conversations that are not excluded.
func (t *Team) Permitted(ctx context.Context, conversations []message.Conversation) ([]message.Conversation, error) {
	permitted := make([]message.Conversation, 0, len(conversations))
	for _, conversation := range conversations {
		excluded, err := t.Excluded(ctx, conversation)
		if err != nil {
			return nil, err
		}
		if !excluded {
			permitted = append(permitted, conversation)
		}
	}
	return permitted, nil
}

// ExcludedID is Excluded by ID. A conversation that cannot be identified counts
// as excluded, since any rule might mean it.
func (t *Team) ExcludedID(ctx context.Context, id string) (bool, error) {
	if len(t.Config.Exclude) == 0 {
		return false, nil
	}
	conversation, err := t.Directory.Conversation(ctx, id)
	if fault.Is(err, fault.NotFound) {
		return true, nil
	} else if err != nil {
		return true, err
	}
	return t.Excluded(ctx, conversation)
}

// ExcludedIDs returns the IDs of the known conversations that are excluded.
func (t *Team) ExcludedIDs(ctx context.Context) (ids []string, err error) {
	if len(t.Config.Exclude) == 0 {
		return nil, nil
	}
	known, err := t.Directory.Known(ctx)
	if err != nil {
		return nil, err
	}
	for _, conversation := range known {
		excluded, err := t.Excluded(ctx, conversation)
		if err != nil {
			return nil, err
		}
		if excluded {
			ids = append(ids, conversation.ID)
		}
	}
	return ids, nil
}

// PermittedRecords returns the records that lie in no excluded conversation.
func (t *Team) PermittedRecords(ctx context.Context, records []message.Record) (permitted []message.Record, err error) {
	if len(t.Config.Exclude) == 0 {
		return records, nil
	}
	excluded := map[string]bool{}
	for _, record := range records {
		if _, checked := excluded[record.Channel]; !checked {
			if excluded[record.Channel], err = t.ExcludedID(ctx, record.Channel); err != nil {
				return nil, err
			}
		}
		if !excluded[record.Channel] {
			permitted = append(permitted, record)
		}
	}
	return permitted, nil
}
