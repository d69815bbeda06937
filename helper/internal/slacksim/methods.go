package slacksim

import "strings"

// method is what the simulator knows of one of Slack's methods.
type method struct {
	handle func(*request) (object, error)
	tokens tokenKind
	traits trait
	scope  string // a star stands for channels, groups, im or mpim
	args   string // "name!" is required; "~name" is undocumented, and for sessions only
}

// Method is what a test may want to know of one of Slack's methods.
type Method struct {
	Writes bool
	// Scopes are what an app's user token needs to call it on every kind of conversation.
	Scopes []string
	// Args are spelled as in the table: "name!" is required, and "~name" is undocumented.
	Args []string
}

// Methods returns the methods that the simulator has. Those of the edge API begin with "edge/".
func Methods() map[string]Method {
	methods := map[string]Method{}
	for name, m := range methodTable() {
		scopes := strings.Fields(m.scope)
		if suffix, depends := strings.CutPrefix(m.scope, "*"); depends {
			scopes = []string{"channels" + suffix, "groups" + suffix, "im" + suffix, "mpim" + suffix}
		}
		methods[name] = Method{Writes: m.traits&writes != 0, Scopes: scopes, Args: strings.Fields(m.args)}
	}
	return methods
}

type trait int

const (
	writes     trait = 1 << iota
	takesJSON        // a JSON body is read
	listing          // Enterprise organisations keep it from sessions
	documented       // although only sessions can use it

	writesJSON = writes | takesJSON
)

const (
	rangeArgs  = "cursor limit oldest latest inclusive include_all_metadata ~cached_latest_updates"
	listArgs   = "cursor limit exclude_archived team_id types"
	oauthArgs  = "client_id client_secret code code_verifier redirect_uri grant_type refresh_token"
	chatArgs   = "channel! text blocks attachments markdown_text metadata as_user link_names parse"
	unfurlArgs = " thread_ts reply_broadcast unfurl_links unfurl_media"
	draftArgs  = "blocks! destinations! client_msg_id! file_ids! is_from_composer date_scheduled"
	searchArgs = "query! count page sort sort_dir"
)

func methodTable() map[string]method {
	type r = request
	table := map[string]method{}
	add := func(name string, handle func(*r) (object, error), tokens tokenKind, traits trait, scope, args string) {
		table[name] = method{handle: handle, tokens: tokens, traits: traits, scope: scope, args: args}
	}
	add("auth.test", (*r).authTest, byAny|byApp, takesJSON, "", "")
	add("auth.revoke", (*r).authRevoke, byAny|byRefresh, 0, "", "test")
	add("oauth.v2.access", (*r).oauthAccess, byNobody, 0, "", oauthArgs)
	add("oauth.v2.user.access", (*r).oauthAccess, byNobody, 0, "", oauthArgs)
	add("rtm.connect", (*r).rtmConnect, bySession, documented, "", "batch_presence_aware presence_sub")
	add("apps.connections.open", (*r).openConnection, byApp, takesJSON, "", "")
	add("team.info", (*r).teamInfo, byAny, takesJSON, "team:read", "domain team")
	add("team.profile.get", (*r).teamProfile, byAny, 0, "users.profile:read", "visibility")
	add("emoji.list", (*r).emojiList, byAny, 0, "emoji:read", "include_categories")

	add("users.info", (*r).usersInfo, byAny, 0, "users:read", "user include_locale ~users")
	add("users.list", (*r).usersList, byAny, 0, "users:read", "cursor limit include_locale team_id")
	add("users.lookupByEmail", (*r).usersLookupByEmail, byAny, 0, "users:read.email", "email!")
	add("users.profile.get", (*r).usersProfile, byAny, 0, "users.profile:read", "user include_labels")
	add("users.conversations", (*r).usersConversations, byAny, listing, "*:read", listArgs+" exclude_muted user")
	add("bots.info", (*r).botsInfo, byAny, 0, "users:read", "bot team_id")
	add("usergroups.list", (*r).groupsList, byAny, 0, "usergroups:read", "include_count include_disabled include_users team_id")
	add("usergroups.users.list", (*r).groupMembers, byAny, 0, "usergroups:read", "usergroup! include_disabled team_id")

	add("conversations.history", (*r).history, byAny, takesJSON, "*:history",
		"channel! "+rangeArgs+" ~ignore_replies ~no_user_profile ~include_mutation_timestamps")
	add("conversations.replies", (*r).replies, byAny, 0, "*:history", "channel! ts! "+rangeArgs)
	add("conversations.info", (*r).conversationsInfo, byAny, 0, "*:read", "channel! include_locale include_num_members")
	add("conversations.list", (*r).conversationsList, byAny, listing, "*:read", listArgs)
	add("conversations.members", (*r).conversationsMembers, byAny, listing, "*:read", "channel! cursor limit")
	add("conversations.open", (*r).conversationsOpen, byAny, takesJSON, "*:write", "channel users return_im prevent_creation")
	add("search.messages", (*r).searchMessages, byPerson, 0, "search:read", searchArgs+" cursor highlight team_id")

	add("conversations.mark", (*r).conversationsMark, byAny, writesJSON, "*:write", "channel! ts!")
	add("conversations.create", (*r).conversationsCreate, byAny, writesJSON, "*:write", "name! is_private team_id")
	add("conversations.invite", (*r).conversationsInvite, byAny, writesJSON, "*:write", "channel! users! force")
	add("chat.postMessage", (*r).postMessage, byAny, writesJSON, "chat:write", chatArgs+unfurlArgs+" mrkdwn icon_emoji icon_url username ~client_msg_id")
	add("chat.postEphemeral", (*r).postEphemeral, byAny, writesJSON, "chat:write", chatArgs+" user! thread_ts icon_emoji icon_url username")
	add("chat.update", (*r).update, byAny, writesJSON, "chat:write", chatArgs+" ts! reply_broadcast file_ids")
	add("chat.delete", (*r).deleteMessage, byAny, writesJSON, "chat:write", "channel! ts! as_user")
	add("chat.scheduleMessage", (*r).scheduleMessage, byUser|byBot, writesJSON, "chat:write", chatArgs+unfurlArgs+" post_at!")
	add("chat.scheduledMessages.list", (*r).scheduledList, byUser|byBot, takesJSON, "", "channel cursor limit oldest latest team_id")
	add("chat.getPermalink", (*r).getPermalink, byAny, 0, "", "channel! message_ts!")
	add("reactions.add", (*r).changeReaction, byAny, writesJSON, "reactions:write", "channel! timestamp! name!")
	add("reactions.remove", (*r).changeReaction, byAny, writesJSON, "reactions:write", "channel timestamp name!")
	add("reactions.get", (*r).getReactions, byAny, 0, "reactions:read", "channel timestamp full")

	add("files.info", (*r).filesInfo, byAny, 0, "files:read", "file! count cursor limit page")
	add("files.getUploadURLExternal", (*r).uploadURL, byAny, writes, "files:write", "filename! length! snippet_type alt_txt")
	add("files.completeUploadExternal", (*r).completeUpload, byAny, writesJSON, "files:write", "files! channel_id thread_ts initial_comment blocks")
	add("canvases.create", (*r).canvasesCreate, byAny, writesJSON, "canvases:write", "title document_content channel_id")
	add("canvases.edit", (*r).canvasesEdit, byAny, writesJSON, "canvases:write", "canvas_id! changes!")
	add("canvases.sections.lookup", (*r).sectionsLookup, byAny, takesJSON, "canvases:read", "canvas_id! criteria!")
	add("canvases.getContent", (*r).canvasContent, byAny, 0, "canvases:read", "canvas_id! content_type")
	add("slackLists.create", (*r).listsCreate, byAny, writesJSON, "lists:write", "name! schema description_blocks todo_mode")
	add("slackLists.update", onList("id", (*r).listRename), byAny, writesJSON, "lists:write", "id! name description_blocks todo_mode")
	add("slackLists.items.list", onList("list_id", (*r).recordsList), byAny, takesJSON, "lists:read", "list_id! limit cursor archived")
	add("slackLists.items.info", onList("list_id", (*r).recordInfo), byAny, takesJSON, "lists:read", "list_id! id! include_is_subscribed")
	add("slackLists.items.create", onList("list_id", (*r).recordCreate), byAny, writesJSON, "lists:write", "list_id! initial_fields")
	add("slackLists.items.update", onList("list_id", (*r).cellsUpdate), byAny, writesJSON, "lists:write", "list_id! cells!")

	add("files.createCanvas", (*r).filesCreateCanvas, bySession, writes, "", "title markdown")
	add("lists.records.list", onList("list_id", (*r).recordsList), bySession, 0, "", "list_id! cursor")
	add("lists.records.create", onList("list_id", (*r).recordCreate), bySession, writes, "", "list_id! initial_fields")
	add("lists.cells.update", onList("list_id", (*r).cellsUpdate), bySession, writes, "", "list_id! cells!")
	add("drafts.create", (*r).draftsCreate, bySession, writes, "", draftArgs)
	add("drafts.update", (*r).draftsUpdate, bySession, writes, "", draftArgs+" draft_id! client_last_updated_ts!")
	add("drafts.delete", (*r).draftsDelete, bySession, writes, "", "draft_id! client_last_updated_ts!")
	add("drafts.list", (*r).draftsList, bySession, 0, "", "is_active limit next_ts")
	add("subscriptions.thread.getView", (*r).threadView, bySession, 0, "", "limit current_ts")
	add("subscriptions.thread.mark", (*r).threadMark, bySession, writes, "", "channel! thread_ts! ts! read")
	add("activity.feed", (*r).activityFeed, bySession, 0, "", "types! mode limit cursor")
	add("saved.list", (*r).savedList, bySession, 0, "", "filter limit cursor")
	add("messages.list", (*r).messagesList, bySession, 0, "", "message_ids!")
	add("client.getWebSocketURL", (*r).websocketURL, bySession, 0, "", "")
	add("client.counts", (*r).clientCounts, bySession, 0, "", "thread_counts_by_channel org_wide_aware include_file_channels counts_last_fetched")
	add("client.userBoot", (*r).userBoot, bySession, 0, "", "min_channel_updated return_all_relevant_mpdms")
	add("search.modules.messages", (*r).searchModules, bySession, 0, "", searchArgs+" module! extra_message_data")
	add("edge/users/info", (*r).edgeUsersInfo, bySession, 0, "", "updated_ids!")
	add("edge/users/search", (*r).edgeUsersSearch, bySession, 0, "", "query count fuzz")
	add("edge/channels/search", (*r).edgeChannelsSearch, bySession, 0, "", "query count fuzz check_membership")
	return table
}

// keptFromSessions reports whether a switch keeps the method from sessions.
func (w *Workspace) keptFromSessions(name string) bool {
	return w.switches[RefuseSessionEmailLookup] && name == "users.lookupByEmail" ||
		w.switches[RefuseSessionLists] && strings.HasPrefix(name, "slackLists.") ||
		w.switches[RefuseSessionCanvases] && strings.HasPrefix(name, "canvases.")
}
