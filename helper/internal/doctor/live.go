package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/hosts"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
)

// probe is one read-only call, and the fields that slackhand needs in its answer.
type probe struct {
	method string
	// args may name with $ a value that an earlier probe found.
	args slack.Args
	// shape holds paths into the answer. One that passes through an empty list cannot be checked.
	shape string
	// finds maps a name for later probes to its path.
	finds   map[string]string
	session bool // only a browser session has the method
}

var probes = []probe{
	{method: "auth.test", shape: "url team_id user_id user", finds: map[string]string{"$user": "user_id"}},
	{method: "client.userBoot", session: true, args: slack.Args{"return_all_relevant_mpdms": true},
		shape: "channels.0.id channels.0.name ims.0.id ims.0.user prefs", finds: map[string]string{"$channel": "channels.0.id"}},
	{method: "users.conversations", args: slack.Args{"types": "public_channel,private_channel", "limit": 5},
		shape: "channels.0.id channels.0.name channels.0.is_private", finds: map[string]string{"$channel": "channels.0.id"}},
	{method: "client.counts", session: true, args: slack.Args{"thread_counts_by_channel": true, "org_wide_aware": true},
		shape: "channels.0.id channels.0.last_read channels.0.latest channels.0.updated channels.0.history_invalid " +
			"channels.0.mention_count channels.0.has_unreads ims mpims threads.has_unreads"},
	{method: "conversations.info", args: slack.Args{"channel": "$channel", "include_num_members": true},
		shape: "channel.id channel.name channel.is_member channel.num_members", finds: map[string]string{"$name": "channel.name"}},
	{method: "conversations.history", args: slack.Args{"channel": "$channel", "limit": 5},
		shape: "messages.0.ts messages.0.type has_more", finds: map[string]string{"$ts": "messages.0.ts"}},
	{method: "conversations.replies", args: slack.Args{"channel": "$channel", "ts": "$ts", "limit": 5}, shape: "messages.0.ts"},
	{method: "conversations.members", args: slack.Args{"channel": "$channel", "limit": 5}, shape: "members"},
	{method: "reactions.get", args: slack.Args{"channel": "$channel", "timestamp": "$ts", "full": true}, shape: "message.ts"},
	{method: "users.info", args: slack.Args{"user": "$user"}, shape: "user.id user.name user.profile.display_name user.profile.real_name"},
	{method: "users.profile.get", args: slack.Args{"user": "$user"}, shape: "profile"},
	{method: "team.profile.get", shape: "profile.fields.0.id profile.fields.0.label"},
	{method: "usergroups.list", shape: "usergroups.0.id usergroups.0.handle"},
	{method: "emoji.list", shape: "emoji"},
	{method: "search.messages", args: slack.Args{"query": "has:link", "count": 1}, finds: map[string]string{"$file": "messages.matches.0.files.0.id"},
		shape: "messages.paging.pages messages.matches.0.ts messages.matches.0.permalink messages.matches.0.channel.id"},
	{method: "files.info", args: slack.Args{"file": "$file"}, shape: "file.id file.url_private"},
	{method: "subscriptions.thread.getView", session: true, args: slack.Args{"limit": 10},
		shape: "has_more total_unread_replies threads.0.root_msg.channel threads.0.root_msg.ts threads.0.root_msg.latest_reply"},
	{method: "saved.list", session: true, args: slack.Args{"filter": "saved", "limit": 5}, shape: "saved_items.0.item_id saved_items.0.item_type"},
	{method: "drafts.list", session: true, args: slack.Args{"is_active": true, "limit": 5}, shape: "drafts.0.id"},
	{method: "client.getWebSocketURL", session: true, shape: "primary_websocket_url routing_context"},
	{method: "edge/users/info", session: true, args: slack.Args{"updated_ids": "$versions"}, shape: "results.0.id results.0.name results.0.profile"},
	{method: "edge/users/search", session: true, args: slack.Args{"query": "$handle", "count": 5, "fuzz": 1}, shape: "results.0.id results.0.name"},
	{method: "edge/channels/search", session: true, args: slack.Args{"query": "$name", "count": 5, "fuzz": 1, "check_membership": true},
		shape: "results.0.id results.0.name member_channels"},
}

// Live tries each probe once on the default workspace. Its findings name only
// methods, fields and Slack's error codes.
func Live(ctx context.Context, teams *team.Registry) (findings []hosts.Finding, err error) {
	t, err := teams.Team("")
	if err != nil {
		return nil, err
	}
	if err := t.NeedLogin("checking Slack's answers"); err != nil {
		return nil, err
	}
	found := map[string]any{"$handle": t.Account.UserName, "$versions": map[string]int{t.Account.UserID: 0}}
	for _, p := range probes {
		if p.session && t.Account.Kind != account.Session {
			continue
		}
		finding, err := p.try(slack.WaitUntil(ctx, time.Now().Add(slackPatience)), t.Slack, found)
		if findings = append(findings, finding); fault.Is(err, fault.AuthFailed) && !slack.Refused(err) {
			break
		}
	}
	return findings, ctx.Err()
}

func (p probe) try(ctx context.Context, client *slack.Client, found map[string]any) (hosts.Finding, error) {
	args := slack.Args{}
	for name, value := range p.args {
		if key, _ := value.(string); strings.HasPrefix(key, "$") {
			if value = found[key]; value == nil {
				return hosts.Finding{Name: p.method, Detail: "not tried, for want of a " + key[1:]}, nil
			}
		}
		args[name] = value
	}
	var answer gjson.Result
	var err error
	if method, onEdge := strings.CutPrefix(p.method, "edge/"); onEdge {
		answer, err = client.Edge(ctx, method, args)
	} else {
		answer, err = client.Call(ctx, method, args)
	}
	switch code := slack.Code(err); {
	case slack.Refused(err) && code != "missing_scope" || code == "plan_upgrade_required":
		return hosts.Finding{Name: p.method, Detail: "not offered to this login (" + code + ")"}, err
	case err != nil:
		return hosts.Finding{Name: p.method, Detail: cmp.Or(code, string(fault.From(err).Code)), Fix: "run `slackhand doctor`"}, err
	}
	for name, path := range p.finds {
		if value := answer.Get(path).Str; value != "" {
			found[name] = value
		}
	}
	return p.compare(answer), nil
}

func (p probe) compare(answer gjson.Result) hosts.Finding {
	var missing []string
	paths, unchecked := strings.Fields(p.shape), 0
	for _, path := range paths {
		if list, _, inList := strings.Cut(path, ".0."); inList && answer.Get(list).IsArray() && answer.Get(list+".#").Int() == 0 {
			unchecked++
		} else if !answer.Get(path).Exists() {
			missing = append(missing, path)
		}
	}
	if len(missing) > 0 {
		return hosts.Finding{Name: p.method, Detail: "the answer lacks " + strings.Join(missing, ", "), Fix: "report this to slackhand's maintainers"}
	}
	return hosts.Finding{Name: p.method, Detail: fmt.Sprintf("%d of %d fields seen", len(paths)-unchecked, len(paths))}
}
