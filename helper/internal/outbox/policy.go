package outbox

import (
	"context"
	"encoding/json"

	"slackhand/helper/fault"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

const onlyTheUser = "only the user can change that, with `slackhand config set` on a terminal"

func mayWrite(in *team.Team) error {
	if in.Config.Writes.Off() {
		return fault.New(fault.WriteDisabled, `writes.mode is "off"`).Then(onlyTheUser)
	}
	return in.NeedLogin("writing")
}

// permit applies the settings to the conversation that the plan's ID names,
// whatever the caller called it, and reports whether writes.auto lists it.
func permit(ctx context.Context, in *team.Team, plan *Plan) (auto bool, err error) {
	writes := in.Config.Writes
	if writes.ThreadsOnly && plan.isTopLevel() {
		return false, fault.New(fault.WriteDisabled, "writes.threads_only allows no post outside a thread").
			Then("reply in a thread, as CONVERSATION/TS and without broadcast; " + onlyTheUser)
	}
	conversation, err := conversationOf(ctx, in, plan)
	if err != nil {
		return false, err
	}
	somewhere := conversation.Kind != ""
	if len(writes.Allow) > 0 {
		allowed, err := in.Matches(ctx, writes.Allow, conversation)
		if err != nil {
			return false, err
		}
		if !allowed || !somewhere {
			return false, fault.New(fault.WriteDisabled, "%s is not in writes.allow", plan.Destination).Suggest(writes.Allow...).Then(onlyTheUser)
		}
	}
	// Who else can read a canvas or a list, and what a hosted tool does, is not known here.
	if !somewhere || plan.FileID != "" || plan.Action == ActionTool {
		return false, nil
	}
	return in.Matches(ctx, writes.Auto, conversation)
}

// conversationOf has no Kind for a write that lies in no one conversation.
func conversationOf(ctx context.Context, in *team.Team, plan *Plan) (message.Conversation, error) {
	if plan.Channel != "" {
		return in.Resolve(ctx, message.Target{ID: plan.Channel})
	}
	if len(plan.People) == 0 {
		return message.Conversation{}, nil
	}
	conversation := unopened(plan.People)
	excluded, err := in.Matches(ctx, in.Config.Exclude, conversation)
	if excluded {
		err = fault.New(fault.Invalid, "%s is excluded by the setting exclude", plan.Destination).Then(onlyTheUser)
	}
	return conversation, err
}

// unopened stands for a DM that does not exist yet.
func unopened(people []string) message.Conversation {
	raw, _ := json.Marshal(map[string]any{"members": people}) // strings always encode
	if len(people) == 1 {
		return message.Conversation{Kind: message.DM, Peer: people[0], Raw: string(raw)}
	}
	return message.Conversation{Kind: message.GroupDM, Raw: string(raw)}
}
