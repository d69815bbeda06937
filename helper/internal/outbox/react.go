package outbox

import (
	"cmp"
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/plaintext"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

var emojiName = plaintext.Pattern(`^[\pL\pN_+'-]+(::skin-tone-[2-6])?$`)

// React plans a reaction, or its removal. emoji is a name or the character itself.
func (b *Box) React(ctx context.Context, workspace, target, emoji string, remove bool) (*Plan, error) {
	name := strings.ToLower(strings.Trim(message.Trim(emoji), ":"))
	if name = cmp.Or(markup.EmojiName(name), name); !emojiName().MatchString(name) {
		return nil, fault.New(fault.Invalid, "%.40q is not the name of an emoji", emoji).Then("give Slack's name for it, such as eyes or +1")
	}
	method, verb := "reactions.add", "React in"
	if remove {
		method, verb = "reactions.remove", "Remove your reaction in"
	}
	p, place, err := b.beginAt(ctx, workspace, target, ActionReact, verb)
	if err != nil {
		return nil, err
	}
	record, shown, err := p.point(ctx, place)
	if err != nil {
		return nil, err
	}
	p.quote("on", shown)
	p.Text, p.Source, p.Was = ":"+name+":", name, reactionsBy(p.UserID, record)
	p.route(method, slack.Args{"channel": p.Channel, "timestamp": p.Message, "name": name})
	return p.finish(ctx)
}

func (s *sender) react(ctx context.Context) error {
	_, err := s.follow(ctx)
	// Slack stores :thumbsup: as :+1:, so the name cannot be looked for.
	err = settle(err, func(ctx context.Context) (bool, error) {
		record, err := s.in.Message(ctx, s.plan.Channel, s.plan.Message, s.plan.Thread)
		return reactionsBy(s.plan.UserID, record) != s.plan.Was, err
	})
	if code := slack.Code(err); code == "already_reacted" || code == "no_reaction" {
		s.outcome.Notes, err = append(s.outcome.Notes, "it was so already"), nil
	}
	if err == nil {
		s.refresh(ctx, s.plan.Message)
	}
	return err
}

func reactionsBy(user string, record message.Record) string {
	var names []string
	for _, reaction := range gjson.Get(record.Raw, "reactions").Array() {
		if strings.Contains(reaction.Get("users").Raw, `"`+user+`"`) {
			names = append(names, reaction.Get("name").Str)
		}
	}
	return strings.Join(names, " ")
}
