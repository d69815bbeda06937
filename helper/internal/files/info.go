package files

import (
	"cmp"
	"context"
	"slices"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// Info is what Slack says of a file.
type Info struct {
	Name        string `json:"name"`
	MIMEType    string `json:"mimetype"`
	Filetype    string `json:"filetype"`
	Size        int64  `json:"size"`
	Updated     int64  `json:"updated"`
	Permalink   string `json:"permalink"`
	ExternalURL string `json:"external_url"`
	// Conversations are all that have the file, in a message or as a tab.
	Conversations []string `json:"conversations"`

	slack gjson.Result // the whole answer, which is not saved because its addresses can hold secrets
}

func parseInfo(file gjson.Result) Info {
	field := file.Map()
	info := Info{
		Name: cmp.Or(field["name"].Str, field["title"].Str, field["id"].Str), MIMEType: field["mimetype"].Str, Filetype: field["filetype"].Str,
		Size: field["size"].Int(), Updated: field["updated"].Int(), Permalink: archive.Scrub(field["permalink"].Str), slack: file,
	}
	if field["is_external"].Bool() {
		info.ExternalURL = archive.Scrub(cmp.Or(field["external_url"].Str, field["url_private"].Str, field["permalink"].Str))
	}
	if kind := info.declaredKind(); kind == Canvas || kind == List {
		info.Name = cmp.Or(field["title"].Str, info.Name)
	}
	for _, id := range file.Get("[channels,groups,ims,linked_channel_id,shares.public.@keys,shares.private.@keys].@flatten").Array() {
		if id.Str != "" && !slices.Contains(info.Conversations, id.Str) {
			info.Conversations = append(info.Conversations, id.Str)
		}
	}
	return info
}

// describe asks Slack about the file, or else the saved copy, and refuses an excluded one.
func (r *reading) describe(ctx context.Context) error {
	r.folder = folder{path: r.team.Archive.FileDir(r.ID)}
	saved, err := r.folder.load(infoName, &r.Info)
	if err != nil {
		return err
	}
	if !saved || !r.Resume && r.team.Slack != nil {
		live, err := r.ask(ctx)
		switch {
		case err == nil:
			r.stale = saved && (live.Size != r.Size || live.Updated != r.Updated || live.Name != r.Name)
			r.Info, r.Live = live, true
		case saved && !fault.Is(err, fault.AuthFailed):
			r.Notes = append(r.Notes, "this is the saved copy: "+fault.From(err).Message)
		default:
			return err
		}
	}
	for _, id := range r.Conversations {
		if excluded, err := r.team.ExcludedID(ctx, id); err != nil {
			return err
		} else if excluded {
			return fault.New(fault.NotFound, "%s is shared in a conversation that the setting exclude keeps out", r.ID).
				Then("open it in Slack, or change exclude in %s", r.team.Paths.Config)
		}
	}
	return nil
}

func (r *reading) ask(ctx context.Context) (Info, error) {
	if err := r.team.NeedLogin("fetching " + r.ID + ", which the archive has no copy of,"); err != nil {
		return Info{}, err
	}
	answer, err := r.team.Slack.Call(ctx, "files.info", slack.Args{"file": r.ID})
	switch cmp.Or(slack.Code(err), answer.Get("file.mode").Str) {
	case "file_not_found":
		return Info{}, fault.New(fault.NotFound, "%s has no file %s that you can see", r.team.Account.Name, r.ID).
			Then("take the ID from a message's [file: … id=F…], and check the workspace")
	case "file_deleted", "tombstone":
		return Info{}, fault.New(fault.NotFound, "%s was deleted from Slack", r.ID).Then("ask whoever shared it for a copy")
	case "hidden_by_limit":
		return Info{}, fault.New(fault.NotFound, "the workspace's plan hides %s", r.ID).Then("ask whoever shared it for a copy")
	}
	return parseInfo(answer.Get("file")), err
}

// share is a message that shares the file.
type share struct {
	message.Key
	thread message.TS
}

func (i Info) shares() (all []share) {
	for _, visibility := range []string{"shares.public", "shares.private"} {
		i.slack.Get(visibility).ForEach(func(channel, posts gjson.Result) bool {
			for _, post := range posts.Array() {
				key := message.Key{Channel: channel.Str, TS: message.OptionalTS(post.Get("ts").Str)}
				all = append(all, share{key, cmp.Or(message.OptionalTS(post.Get("thread_ts").Str), key.TS)})
			}
			return true
		})
	}
	return all
}

// anchored reports whether the archive has a message that shares the file, and
// fetches one if need be. Search finds a file, and a purge removes it, only through one.
func (r *reading) anchored(ctx context.Context) (bool, error) {
	shares := r.shares()
	if len(shares) == 0 || !r.team.Config.Archive.Enabled {
		return false, nil
	}
	for _, s := range shares {
		if _, stored, err := r.team.Archive.Get(ctx, s.Key); stored || err != nil {
			return stored, err
		}
	}
	first, asked := shares[0], r.team.Now()
	record, err := r.team.Message(ctx, first.Channel, first.TS, first.thread)
	if err != nil {
		return false, nil // the file can be read all the same
	}
	if _, err := r.team.Store(ctx, []message.Record{record}, asked); err != nil {
		return false, err
	}
	_, stored, err := r.team.Archive.Get(ctx, first.Key)
	return stored, err
}
