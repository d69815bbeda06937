// Package team puts together one workspace's account, Slack client, archive and
// directory, and applies the user's rules on what may be read and stored.
package team

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/directory"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// Team is one workspace, with the login and settings that it had when it was opened.
type Team struct {
	Account   account.Account
	Config    config.Config
	Paths     config.Paths
	Slack     *slack.Client // nil without a login
	Archive   *archive.Archive
	Directory *directory.Directory
	Now       func() time.Time
}

// Offline returns the workspace without its login, so that only the archive answers.
func (t *Team) Offline() *Team {
	offline := *t
	offline.Slack = nil
	offline.Directory = directory.New(t.Account, nil, t.Archive, t.Now)
	return &offline
}

// NeedLogin refuses a workspace that is only an archive. The action completes "… needs a login".
func (t *Team) NeedLogin(action string) error {
	if t.Slack != nil {
		return nil
	}
	return fault.New(fault.AuthFailed, "%s needs a login, and %s is only an archive", action, t.Account.Name).
		Then("sign in with `slackhand login`")
}

// URL is the workspace's address. An export gives none, and Slack's own redirects to the right one.
func (t *Team) URL() string {
	return strings.TrimSuffix(cmp.Or(t.Account.URL, "https://slack.com"), "/")
}

// Resolve returns the one conversation that a target names, unless it is excluded.
func (t *Team) Resolve(ctx context.Context, target message.Target) (conversation message.Conversation, err error) {
	switch {
	case target.ID != "":
		conversation, err = t.Directory.Conversation(ctx, target.ID)
	case target.Name != "":
		conversation, err = t.Directory.Channel(ctx, target.Name)
	case len(target.People) > 0:
		conversation, err = t.Directory.Direct(ctx, target.People)
	default:
		err = fault.New(fault.Invalid, "%q is a pattern", target.Glob).Then("name one conversation")
	}
	if fault.Is(err, fault.NotFound) {
		if other, ok := t.otherReading(ctx, target); ok {
			conversation, err = other, nil
		}
	}
	if err != nil {
		return message.Conversation{}, err
	}
	if excluded, err := t.Excluded(ctx, conversation); err != nil || excluded {
		return message.Conversation{}, cmp.Or[error](err, fault.New(fault.Invalid, "%s is excluded by the setting exclude", t.Label(ctx, conversation)).
			Then("only the user can change that, in config.toml"))
	}
	return conversation, nil
}

// otherReading takes a name for an ID in lower case, and an ID for a name in capitals.
func (t *Team) otherReading(ctx context.Context, target message.Target) (message.Conversation, bool) {
	if id := strings.ToUpper(target.Name); message.IsConversationID(id) && strings.ContainsAny(id, "0123456789") {
		conversation, err := t.Directory.Conversation(ctx, id)
		return conversation, err == nil
	}
	// The ID in a link was not typed.
	if name := mistakableID(target); name != "" && target.Host == "" && target.Team == "" {
		conversation, err := t.Directory.Channel(ctx, name)
		return conversation, err == nil
	}
	return message.Conversation{}, false
}

// mistakableID returns a target's one ID, which may really be a channel's name, as COMPLIANCE or WORKPLACE is.
func mistakableID(target message.Target) string {
	id := target.ID
	if len(target.People) == 1 && message.IsPersonID(target.People[0]) {
		id = target.People[0]
	}
	if len(id) >= len("C0123ABCD") && strings.ContainsAny(id[:3], "0123456789") {
		return ""
	}
	return id
}

// ResolveAll is Resolve that also takes a pattern, which covers the joined channels.
func (t *Team) ResolveAll(ctx context.Context, target message.Target) ([]message.Conversation, error) {
	if target.Glob == "" {
		conversation, err := t.Resolve(ctx, target)
		return []message.Conversation{conversation}, err
	}
	if err := CheckGlob(target.Glob); err != nil {
		return nil, err
	}
	joined, err := t.Joined(ctx)
	if err != nil {
		joined, _ = t.Offline().Joined(ctx)
	}
	matches := slices.DeleteFunc(joined, func(c message.Conversation) bool { return !MatchesGlob(target.Glob, c) })
	if len(matches) == 0 {
		return nil, cmp.Or[error](err, fault.New(fault.NotFound, "no joined channel in %s matches %s", t.Account.Name, target.Glob).
			Then("look up the conversations to see their names"))
	}
	slices.SortFunc(matches, func(a, b message.Conversation) int { return strings.Compare(a.Name, b.Name) })
	return matches, nil
}

// Joined returns the user's conversations, without the excluded ones.
func (t *Team) Joined(ctx context.Context) ([]message.Conversation, error) {
	joined, err := t.Directory.Joined(ctx)
	if err != nil {
		return nil, err
	}
	return t.Permitted(ctx, joined)
}

// Label names a conversation for a reader: #operations, @ana or @ana,@bob.
func (t *Team) Label(ctx context.Context, conversation message.Conversation) string {
	return markup.OneLine(t.Directory.Label(ctx, conversation))
}

// Store puts records into the archive, unless the settings keep them out.
func (t *Team) Store(ctx context.Context, records []message.Record, observed time.Time) (archive.Stored, error) {
	if !t.Config.Archive.Enabled {
		return archive.Stored{}, nil
	}
	records, err := t.PermittedRecords(ctx, records)
	if err != nil || len(records) == 0 {
		return archive.Stored{}, err
	}
	return t.Archive.Put(ctx, records, observed)
}
