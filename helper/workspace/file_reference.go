package workspace

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/plaintext"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

var (
	// typedFileID takes an ID alone, or as a message shows it.
	typedFileID = plaintext.Pattern(`(?:^|\bid=)(F[A-Z0-9]{2,30})\]?$`)
	// filePath covers /files/U/F/name, /docs/T/F, /lists/T/F, /canvas/F and /files-pri/T-F/name.
	filePath = plaintext.Pattern(`(?:/([TE][A-Z0-9]+)[/-]|/)(F[A-Z0-9]{6,30})(?:/|$)`)
)

// findFile returns the workspace and ID of the file that a request names. A cursor's ID saves asking Slack again.
func (c *Client) findFile(ctx context.Context, request FileRequest, resumed string) (*team.Team, string, error) {
	target, id, err := parseFileReference(request.File)
	if err != nil {
		return nil, "", err
	}
	t, err := c.teamOf(ctx, request.Workspace, target)
	if err != nil {
		return nil, "", err
	}
	t = offlineIf(request.Offline, t)
	id = cmp.Or(id, resumed)
	if id != "" {
		return t, id, nil
	}
	conversation, err := t.Resolve(ctx, target)
	if err != nil {
		return nil, "", err
	}
	if target.Message == 0 {
		id, err = canvasOf(ctx, t, conversation)
	} else {
		id, err = fileOf(ctx, fetcher{team: t, channel: conversation.ID}, target.Message)
	}
	return t, id, err
}

// parseFileReference gives a file's ID with what tells its workspace, or else the place that has the file.
func parseFileReference(text string) (target message.Target, id string, err error) {
	text = message.Trim(text)
	if match := typedFileID().FindStringSubmatch(text); match != nil {
		return target, match[1], nil
	}
	address, _, _ := strings.Cut(strings.Trim(text, "<>"), "|")
	if link, err := url.Parse("https://" + strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://")); err == nil {
		if match := filePath().FindStringSubmatch(link.Path); match != nil {
			if target.Host = strings.ToLower(link.Host); target.Host == "files.slack.com" || target.Host == "app.slack.com" {
				target = message.Target{Team: match[1]}
			}
			return target, match[2], nil
		}
	}
	target, err = message.ParseTarget(text)
	if err != nil || target.Glob != "" || target.Name != "" && target.Message == 0 && !strings.HasPrefix(text, "#") {
		return target, "", fault.New(fault.Invalid, "%.100q does not name a file", text).
			Then("give its ID (F…), its link, the link of a message that shares it, or #channel for a canvas; search with has:file finds one by name")
	}
	return target, "", nil
}

func fileOf(ctx context.Context, from fetcher, ts message.TS) (string, error) {
	thread, err := from.wholeThread(ctx, ts)
	if err != nil {
		return "", err
	}
	for _, record := range thread.records {
		if record.TS == ts {
			return onlyFile("the message", from.team.Render(ctx, []message.Record{record})[0].Files)
		}
	}
	return "", fault.New(fault.NotFound, "there is no message %s/%s", from.channel, ts).Then("check the link")
}

func canvasOf(ctx context.Context, t *team.Team, conversation message.Conversation) (string, error) {
	if fresh, err := t.Directory.Refresh(ctx, conversation.ID); err == nil {
		conversation = fresh
	}
	var tabs []message.File
	for _, tab := range gjson.Get(conversation.Raw, "properties.tabs").Array() {
		if id := tab.Get("data.file_id").Str; id != "" {
			tabs = append(tabs, message.File{ID: id, Name: cmp.Or(tab.Get("label").Str, tab.Get("type").Str)})
		}
	}
	if id := gjson.Get(conversation.Raw, "properties.canvas.file_id").Str; id != "" && tabs == nil {
		return id, nil
	}
	return onlyFile("the tab bar of "+t.Label(ctx, conversation), tabs)
}

func onlyFile(holder string, all []message.File) (string, error) {
	switch len(all) {
	case 0:
		return "", fault.New(fault.NotFound, "%s has no file", holder).Then("search with has:file to find one")
	case 1:
		return all[0].ID, nil
	}
	var candidates []string
	for _, file := range all {
		candidates = append(candidates, file.ID+" ("+file.Name+")")
	}
	return "", fault.New(fault.Ambiguous, "%s has %d files", holder, len(all)).Suggest(candidates...).Then("give one of these IDs")
}
