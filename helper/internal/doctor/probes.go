package doctor

import (
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// probe is one read-only call, and the fields that slackhand needs in its answer.
type probe struct {
	method string
	logins logins
	// args may name with $ a value that an earlier probe found.
	args slack.Args
	// shape holds paths into the answer. One that passes through an empty list cannot be checked.
	shape string
	// finds maps a name for later probes to its path.
	finds finds
	// mayMiss says that what it asks for need not exist.
	mayMiss bool
}

type finds = map[string]string

// logins says whose probe it is.
type logins int

const (
	everyLogin logins = iota
	sessions
	appTokens // a session may not, or would be taken for a scraper
)

// What is no method of the API.
const (
	download  = "download"
	websocket = "websocket"
)

const sharedFiles = "messages.matches.#.files|@flatten|"

var probes = []probe{
	{method: "auth.test", shape: "url team_id user_id user", finds: finds{"$user": "user_id", "$handle": "user"}},
	{method: "client.userBoot", logins: sessions, args: slack.Args{"return_all_relevant_mpdms": true},
		shape: "channels.0.id channels.0.name ims.0.id ims.0.user prefs", finds: finds{"$channel": "channels.0.id"}},
	{method: "users.conversations", args: slack.Args{"types": "public_channel,private_channel", "limit": 5},
		shape: "channels.0.id channels.0.name channels.0.is_private", finds: finds{"$channel": "channels.0.id"}},
	{method: "client.counts", logins: sessions, args: slack.Args{"thread_counts_by_channel": true, "org_wide_aware": true},
		shape: "channels.0.id channels.0.last_read channels.0.latest channels.0.updated channels.0.history_invalid " +
			"channels.0.mention_count channels.0.has_unreads ims mpims threads.has_unreads"},
	{method: "conversations.list", logins: appTokens, args: slack.Args{"limit": 5}, shape: "channels.0.id channels.0.name channels.0.is_member"},
	{method: "conversations.info", args: slack.Args{"channel": "$channel", "include_num_members": true},
		shape: "channel.id channel.name channel.is_member channel.num_members",
		finds: finds{"$name": "channel.name", "$canvas": `channel.properties.[canvas.file_id,tabs.#(type=="canvas").data.file_id].0`}},
	{method: "conversations.history", args: slack.Args{"channel": "$channel", "limit": 5, "oldest": "1000000000.000000", "latest": message.Latest, "inclusive": true},
		shape: "messages.0.ts messages.0.type has_more", finds: finds{"$ts": "messages.0.ts"}},
	{method: "conversations.replies", args: slack.Args{"channel": "$channel", "ts": "$ts", "limit": 5, "inclusive": true}, shape: "messages.0.ts"},
	{method: "conversations.members", args: slack.Args{"channel": "$channel", "limit": 5}, shape: "members"},
	{method: "conversations.open", args: slack.Args{"users": "$user", "prevent_creation": true, "return_im": true}, mayMiss: true},
	{method: "reactions.get", args: slack.Args{"channel": "$channel", "timestamp": "$ts", "full": true}, shape: "message.ts"},

	{method: "users.list", logins: appTokens, args: slack.Args{"limit": 5}, shape: "members.0.id members.0.name members.0.profile"},
	{method: "users.info", args: slack.Args{"user": "$user"},
		shape: "user.id user.name user.profile.display_name user.profile.real_name", finds: finds{"$email": "user.profile.email"}},
	{method: "users.lookupByEmail", args: slack.Args{"email": "$email"}, shape: "user.id user.name"},
	{method: "users.profile.get", args: slack.Args{"user": "$user"}, shape: "profile"},
	{method: "team.profile.get", shape: "profile.fields.0.id profile.fields.0.label"},
	{method: "usergroups.list", args: slack.Args{"include_users": true}, shape: "usergroups.0.id usergroups.0.handle"},
	{method: "emoji.list", shape: "emoji"},

	{method: "search.messages", args: slack.Args{"query": "has:file", "count": 100, "page": 1, "sort": "timestamp"},
		shape: "messages.paging.pages messages.matches.0.ts messages.matches.0.permalink messages.matches.0.channel.id",
		finds: finds{"$file": sharedFiles + `#(mode=="hosted").id`, "$canvas": sharedFiles + `#(filetype=="quip").id`, "$list": sharedFiles + `#(filetype=="list").id`}},
	{method: "files.info", args: slack.Args{"file": "$file"},
		shape: "file.id file.name file.mimetype file.size file.url_private file.shares", finds: finds{"$download": "file.url_private"}},
	{method: download, args: slack.Args{"address": "$download"}},
	{method: "canvases.getContent", args: slack.Args{"canvas_id": "$canvas"}, shape: "content"},
	{method: "canvases.sections.lookup", args: slack.Args{"canvas_id": "$canvas", "criteria": slack.Args{"contains_text": "e"}}, shape: "sections.0.id"},
	{method: "slackLists.items.list", args: slack.Args{"list_id": "$list", "limit": 5}, shape: "items.0.id items.0.fields", finds: finds{"$record": "items.0.id"}},
	{method: "slackLists.items.info", args: slack.Args{"list_id": "$list", "id": "$record"}, shape: "record.fields"},
	{method: "lists.records.list", logins: sessions, args: slack.Args{"list_id": "$list"}, shape: "records.0.id records.0.fields"},

	{method: "subscriptions.thread.getView", logins: sessions, args: slack.Args{"limit": 10},
		shape: "has_more total_unread_replies threads.0.root_msg.channel threads.0.root_msg.ts threads.0.root_msg.latest_reply"},
	{method: "saved.list", logins: sessions, args: slack.Args{"filter": "saved", "limit": 5}, shape: "saved_items.0.item_id saved_items.0.item_type"},
	{method: "messages.list", logins: sessions, args: slack.Args{"message_ids": []slack.Args{{"channel": "$channel", "timestamps": []string{"$ts"}}}}, shape: "messages_data.*.messages.0.ts"},
	{method: "drafts.list", logins: sessions, args: slack.Args{"is_active": true, "limit": 5}, shape: "has_more drafts.0.id drafts.0.client_msg_id"},
	{method: "chat.scheduledMessages.list", logins: appTokens, args: slack.Args{"limit": 5},
		shape: "scheduled_messages.0.id scheduled_messages.0.post_at scheduled_messages.0.text"},
	{method: "client.getWebSocketURL", logins: sessions, shape: "primary_websocket_url routing_context"},
	{method: "rtm.connect", logins: sessions, shape: "url"},
	{method: websocket, logins: sessions, shape: "type"},
	{method: "edge/users/info", logins: sessions, args: slack.Args{"updated_ids": slack.Args{"$user": 0}}, shape: "results.0.id results.0.name results.0.profile"},
	{method: "edge/users/search", logins: sessions, args: slack.Args{"query": "$handle", "count": 5, "fuzz": 1}, shape: "results.0.id results.0.name"},
	{method: "edge/channels/search", logins: sessions, args: slack.Args{"query": "$name", "count": 5, "fuzz": 1, "check_membership": true},
		shape: "results.0.id results.0.name member_channels"},
}
