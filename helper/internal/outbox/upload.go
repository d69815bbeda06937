package outbox

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// snapshot copies a file to where nobody can change it, and makes sure that it is the one that was approved.
func (s *sender) snapshot(file File) (io.ReadCloser, error) {
	if file.Path == "" {
		return io.NopCloser(bytes.NewReader(s.plan.Bytes)), nil
	}
	original, err := openRegular(file.Path)
	if err != nil {
		return nil, err
	}
	defer original.Close()
	copied, err := os.CreateTemp(s.box.path(), "upload")
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	if err = os.Remove(copied.Name()); err == nil {
		_, err = io.Copy(io.MultiWriter(copied, sum), io.LimitReader(original, file.Size+1))
	}
	if err == nil && fmt.Sprintf("%x", sum.Sum(nil)) != file.SHA256 {
		err = fault.New(fault.Invalid, "%s has changed since the preview", file.Path).Then("make the write again")
	}
	if err == nil {
		_, err = copied.Seek(0, io.SeekStart)
	}
	if err != nil {
		copied.Close()
		return nil, err
	}
	return copied, nil
}

// sharePauses are the waits before each look for the message that shares an upload.
var sharePauses = []time.Duration{0, 100 * time.Millisecond, 300 * time.Millisecond, 600 * time.Millisecond, time.Second, time.Second}

// upload shows nothing to anyone until its last call shares all files at once.
func (s *sender) upload(ctx context.Context, contents []io.Reader, comment string) error {
	var ids []string
	var described []map[string]string
	for i, file := range s.plan.Files {
		slot, err := s.in.Slack.Call(ctx, "files.getUploadURLExternal", slack.Args{"filename": file.Name, "length": file.Size})
		if err != nil {
			return err
		}
		if err := s.in.Slack.Upload(ctx, slot.Get("upload_url").Str, contents[i], file.Size); err != nil {
			return err
		}
		ids = append(ids, slot.Get("file_id").Str)
		described = append(described, map[string]string{"id": ids[i], "title": file.Name})
	}
	var ts message.TS
	shared := func(ctx context.Context) (bool, error) {
		info, err := s.in.Slack.Call(ctx, "files.info", slack.Args{"file": ids[0]})
		shares := info.Get("file.shares")
		ts = message.OptionalTS(shares.Get("public."+s.outcome.Channel+".0.ts").Str + shares.Get("private."+s.outcome.Channel+".0.ts").Str)
		return ts != 0, err
	}
	_, failure := s.call(ctx, "files.completeUploadExternal", slack.Args{
		"files": described, "channel_id": s.outcome.Channel, "thread_ts": s.plan.Thread, "initial_comment": comment,
	})
	if failure != nil && !isUncertain(failure) {
		return failure
	}
	for _, pause := range sharePauses {
		time.Sleep(pause)
		if found, err := shared(ctx); found || err != nil {
			break
		}
	}
	switch {
	case ts != 0:
		s.refresh(ctx, ts)
		s.outcome.Messages = append(s.outcome.Messages, ts)
	case failure != nil: // sharing takes its time, so its absence proves nothing
		return failure
	default:
		s.outcome.Notes = append(s.outcome.Notes, "Slack has the files, and has yet to show them in the conversation")
	}
	s.outcome.Created = ids
	return nil
}
