package slacksim

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// upload is a file's way from its upload address to a conversation.
type upload struct {
	length             int
	arrived, completed bool
	sharing            *sharing
}

// sharing is a message that Slack posts some time after files.completeUploadExternal.
type sharing struct {
	message Message
	polls   int // files.info calls until then
}

func (r *request) uploadURL() (object, error) {
	length, err := strconv.Atoi(r.arg("length"))
	if err != nil || length < 1 {
		return nil, invalid("length must be greater than 0")
	}
	f := r.addFile(File{User: r.user, Name: r.arg("filename")})
	f.upload = &upload{length: length}
	return object{"file_id": f.ID, "upload_url": r.origin + "/upload/v1/" + r.TeamID + "/" + f.ID}, nil
}

func (s *site) serveUpload(out http.ResponseWriter, in *http.Request) {
	w, id := s.workspace(in.PathValue("team")), in.PathValue("file")
	content, err := uploadedBytes(in)
	call := &Call{Method: "upload", Args: map[string]string{"file": id}, Write: true}
	w.admit(out, in, call, func(out http.ResponseWriter) {
		defer w.lock()()
		f := w.files[id]
		if err != nil || f == nil || f.upload == nil || f.upload.completed || f.upload.length != len(content) {
			call.Error = "bad_upload"
			reply(out, http.StatusBadRequest, htmlType, "Bad upload")
			return
		}
		f.Content, f.upload.arrived = content, true
		reply(out, http.StatusOK, "text/plain", "OK - "+strconv.Itoa(len(content)))
	})
}

// uploadedBytes takes the body as it is, or its first part.
func uploadedBytes(in *http.Request) ([]byte, error) {
	var body io.Reader = in.Body
	if parts, err := in.MultipartReader(); err == nil {
		if body, err = parts.NextPart(); err != nil {
			return nil, err
		}
	}
	var content bytes.Buffer
	_, err := content.ReadFrom(body)
	return content.Bytes(), err
}

func (r *request) completeUpload() (object, error) {
	listed := r.json("files").Array()
	if len(listed) == 0 || len(listed) > 10 {
		return nil, invalid("files must list 1 to 10 uploads")
	}
	m := Message{User: r.user, Text: r.storedText(r.arg("initial_comment"))}
	for _, entry := range listed {
		f := r.files[entry.Get("id").Str]
		if f == nil || f.User != r.user || f.upload == nil || !f.upload.arrived || f.upload.completed {
			return nil, refusal("file_not_found")
		}
		m.Files = append(m.Files, f.ID)
	}
	pending, err := r.startSharing(m)
	if err != nil {
		return nil, err
	}
	files := make([]object, len(listed))
	for i, id := range m.Files {
		f := r.files[id]
		if title := listed[i].Get("title").Str; title != "" {
			f.Title = title
		}
		f.upload.completed, f.upload.sharing = true, pending
		files[i] = r.fileJSON(f)
		files[i]["shares"] = object{}
	}
	return object{"files": files}, nil
}

func (r *request) startSharing(m Message) (*sharing, error) {
	pending, wait := &sharing{polls: 1}, 50*time.Millisecond
	if r.arg("channel_id") == "" {
		return pending, nil
	}
	c, err := r.joined(r.arg("channel_id"))
	if err != nil {
		return nil, err
	}
	fields := object{"text": m.Text, "upload": true}
	if m.Text == "" && r.arg("blocks") != "" { // a comment overrides the blocks
		if fields["blocks"], err = r.storedBlocks(r.arg("blocks")); err != nil {
			return nil, err
		}
	}
	m.Channel, m.Thread, m.Raw = c.ID, c.threadFor(r.arg("thread_ts")), encode(fields)
	r.noteReach(m.Raw, "")
	if r.switches[SlowSharing] {
		pending.polls, wait = 3, time.Second
	}
	pending.message, r.sharings = m, append(r.sharings, pending)
	time.AfterFunc(wait, func() {
		defer r.lock()()
		r.share(pending)
	})
	return pending, nil
}

func (w *Workspace) poll(pending *sharing) {
	if pending.polls--; pending.polls == 0 {
		w.share(pending)
	}
}

func (w *Workspace) share(pending *sharing) {
	if at := slices.Index(w.sharings, pending); at >= 0 {
		w.sharings = slices.Delete(w.sharings, at, at+1)
		m := pending.message
		m.Thread = w.conversations[m.Channel].threadFor(m.Thread.String())
		w.add(m)
	}
}

// settled locks the workspace once all that is under way has happened, so
// that what a test sees does not depend on timers.
func (w *Workspace) settled() (unlock func()) {
	unlock = w.lock()
	w.sendDue()
	for len(w.sharings) > 0 {
		w.share(w.sharings[0])
	}
	return unlock
}
