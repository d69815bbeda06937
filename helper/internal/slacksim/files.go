package slacksim

import (
	"cmp"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"slackhand/helper/message"
)

// File is something uploaded to Slack, or linked from it.
type File struct {
	ID          string // made up when empty
	User        string
	Name        string
	Title       string // the name when empty
	Mimetype    string // from the name or the content when empty
	Content     []byte
	Mode        string // "tombstone" or "hidden_by_limit" leaves only a stub
	ExternalURL string // makes it a link to a third party
	NeedsInfo   bool   // messages give only the ID, with file_access "check_file_info"
}

type file struct {
	File
	created  int64
	shares   []hit
	channel  *conversation // of a canvas or list that is shared without a message
	sections []section     // of a canvas
	list     *list
	upload   *upload
}

// AddFile stores a file and returns its ID. It is its owner's alone until a Message shares it.
func (w *Workspace) AddFile(f File) string {
	defer w.lock()()
	return w.addFile(f).ID
}

// Share adds a file and a message that shares it, and returns the file's ID and the message's ts.
func (w *Workspace) Share(channel, user, comment string, f File) (id string, ts message.TS) {
	f.User = user
	id = w.AddFile(f)
	return id, w.Add(Message{Channel: channel, User: user, Text: comment, Files: []string{id}})
}

func (w *Workspace) addFile(f File) *file {
	f.ID, f.Title = cmp.Or(f.ID, w.newID("F")), cmp.Or(f.Title, f.Name)
	stored := &file{File: f, created: w.now().Unix()}
	w.files[f.ID] = stored
	return stored
}

// File returns a file, with the bytes that a download gives.
func (w *Workspace) File(id string) File {
	defer w.lock()()
	stored := must(w.files, "file", id)
	f := stored.File
	f.Content = stored.bytes()
	return f
}

func (f *file) bytes() []byte {
	if f.Mimetype == canvasType {
		return []byte(f.canvasHTML())
	}
	return f.Content
}

func (f *file) visibleTo(user string) bool {
	return f.User == user || f.channel != nil && f.channel.visibleTo(user) ||
		slices.ContainsFunc(f.shares, func(share hit) bool { return share.in.visibleTo(user) })
}

// fileInMessage is the form in which a message carries a file.
func (w *Workspace) fileInMessage(id string) object {
	f := must(w.files, "file", id)
	if f.NeedsInfo {
		return object{"id": id, "file_access": "check_file_info"}
	}
	return w.fileJSON(f)
}

func (w *Workspace) fileJSON(f *file) object {
	if f.Mode != "" {
		return object{"id": f.ID, "mode": f.Mode}
	}
	folder, name := w.origin+"/files-pri/"+w.TeamID+"-"+f.ID+"/", url.PathEscape(strings.ReplaceAll(cmp.Or(strings.Trim(f.Name, "."), "file"), "/", "_"))
	fields := object{
		"id": f.ID, "user": f.User, "name": f.Name, "title": f.Title, "created": f.created, "timestamp": f.created,
		"mimetype": f.mimetype(), "filetype": strings.TrimPrefix(path.Ext(f.Name), "."), "size": len(f.bytes()),
		"mode": "hosted", "is_external": f.ExternalURL != "", "file_access": "visible",
		"url_private": folder + name, "url_private_download": folder + "download/" + name,
		"permalink": w.URL() + "files/" + f.User + "/" + f.ID + "/" + name,
	}
	switch {
	case f.ExternalURL != "":
		fields["mode"], fields["url_private"] = "external", f.ExternalURL
		delete(fields, "url_private_download")
	case f.Mimetype == canvasType:
		fields["filetype"], fields["mode"], fields["permalink"] = "quip", "quip", w.URL()+"docs/"+w.TeamID+"/"+f.ID
	case f.list != nil:
		fields["filetype"], fields["mode"], fields["permalink"] = "list", "list", w.URL()+"lists/"+w.TeamID+"/"+f.ID
		fields["list_metadata"] = object{"schema": f.list.schema}
	}
	return fields
}

func (f *file) mimetype() string {
	full := cmp.Or(f.Mimetype, mime.TypeByExtension(path.Ext(f.Name)), http.DetectContentType(f.Content))
	bare, _, _ := strings.Cut(full, ";")
	return bare
}

func (r *request) filesInfo() (object, error) {
	f := r.files[r.arg("file")]
	switch {
	case f == nil || !f.visibleTo(r.user):
		return nil, refusal("file_not_found")
	case f.Mode == "tombstone":
		return nil, refusal("file_deleted")
	}
	shares := map[string]map[string][]object{}
	for _, share := range f.shares {
		kind, place := "private", object{"ts": share.ts, "channel_name": share.in.Name, "team_id": r.TeamID}
		if share.in.Kind == message.Public {
			kind = "public"
		}
		if share.thread != 0 {
			place["thread_ts"] = share.thread
		}
		if shares[kind] == nil {
			shares[kind] = map[string][]object{}
		}
		shares[kind][share.in.ID] = append(shares[kind][share.in.ID], place)
	}
	fields := r.fileJSON(f)
	fields["shares"] = shares
	f.addPlaces(fields)
	if f.upload != nil && f.upload.sharing != nil {
		r.poll(f.upload.sharing)
	}
	return object{"file": fields}, nil
}

// addPlaces lists the conversations that have the file, as a message or as a tab.
func (f *file) addPlaces(fields object) {
	places := each(f.shares, func(share hit) *conversation { return share.in })
	if f.channel != nil {
		places, fields["linked_channel_id"] = append(places, f.channel), f.channel.ID
	}
	lists := map[string][]string{"channels": {}, "groups": {}, "ims": {}}
	for _, c := range places {
		list := c.family() + "s"
		if c.Kind == message.GroupDM {
			list = "groups"
		}
		if !slices.Contains(lists[list], c.ID) {
			lists[list] = append(lists[list], c.ID)
		}
	}
	for list, ids := range lists {
		fields[list] = ids
	}
}

// serveDownload sends whoever may not have the file to the sign-in page, which answers 200.
func (s *site) serveDownload(out http.ResponseWriter, in *http.Request) {
	team, id, _ := strings.Cut(in.PathValue("file"), "-")
	w := s.workspace(team)
	w.admit(out, in, &Call{Method: "download", Args: map[string]string{"file": id}}, func(out http.ResponseWriter) {
		unlock := w.lock()
		l := w.cookies[cookieValue(in, "d")]
		if byToken := w.logins[bearer(in)]; byToken != nil && byToken.kind != bySession {
			l = byToken
		}
		allowed := l != nil && l.workspace == w && l.problem(in) == "" && l.may("files:read")
		f := w.files[id]
		found := allowed && f != nil && f.Mode == "" && f.visibleTo(l.UserID)
		var mimetype, content string
		if found {
			mimetype, content = f.mimetype(), string(f.bytes())
		}
		unlock()
		switch {
		case !allowed:
			http.Redirect(out, in, "/?redir="+url.QueryEscape(in.URL.Path), http.StatusFound)
		case !found:
			reply(out, http.StatusNotFound, htmlType, "<!DOCTYPE html><title>There's been a glitch | Slack</title>")
		case mimetype == canvasType:
			reply(out, http.StatusOK, htmlType, content)
		default:
			reply(out, http.StatusOK, mimetype, content)
		}
	})
}

// workspace returns the team with that ID, or else the first.
func (s *site) workspace(team string) *Workspace {
	defer s.lock()()
	return s.workspaces[max(0, slices.IndexFunc(s.workspaces, func(w *Workspace) bool { return w.TeamID == team }))]
}
