package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/renameio/v2"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/slack"
)

const (
	// maxSavedBytes is Slack's own limit on an upload.
	maxSavedBytes = 1 << 30
	// slowestBytesPerSecond sets how much longer than the deadline a download may take.
	slowestBytesPerSecond = 200 << 10
)

// download streams the bytes into the folder, unless they are there. A file appears whole or not at all.
func (r *reading) download(ctx context.Context) error {
	r.Path = filepath.Join(r.folder.path, safeName(r.Name))
	saved, err := os.Stat(r.Path)
	if err != nil {
		if err = r.fetch(ctx); err != nil {
			_ = os.Remove(r.folder.path) // only if it is empty
			return err
		}
		if saved, err = os.Stat(r.Path); err != nil {
			return err
		}
	}
	if r.Live {
		err = r.folder.save(infoName, r.Info)
	}
	r.Size = saved.Size()
	return err
}

func (r *reading) fetch(ctx context.Context) error {
	pending, err := renameio.NewPendingFile(r.Path, renameio.WithTempDir(r.folder.path), renameio.WithPermissions(config.FileMode))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }() // it does nothing after a success
	if err := r.copyTo(ctx, pending, maxSavedBytes); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

func (r *reading) copyTo(ctx context.Context, out io.Writer, limit int64) error {
	if !r.slack.Exists() { // the saved description has no addresses
		live, err := r.ask(r.waiting(ctx))
		if err != nil {
			return err
		}
		r.slack = live.slack
	}
	address := cmp.Or(r.slack.Get("url_private").Str, r.slack.Get("url_private_download").Str)
	if address == "" {
		return fault.New(fault.NotFound, "Slack offers no download of %s", r.Name).Then("open it in Slack: %s", r.Permalink)
	}
	deadline := r.Deadline.Add(time.Duration(r.Size/slowestBytesPerSecond) * time.Second)
	response, err := r.team.Slack.Download(slack.WaitUntil(ctx, deadline), address)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body := bufio.NewReaderSize(response.Body, 256<<10)
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") && r.isSignInPage(body) {
		return fault.New(fault.AuthFailed, "Slack answered the download with its sign-in page").
			Then("sign in again with `%s`", r.team.Account.LoginCommand())
	}
	copied, err := io.Copy(out, io.LimitReader(body, limit+1))
	switch {
	case err != nil:
		return fault.New(fault.Unavailable, "the download of %s ended after %s: %w", r.Name, humanize.IBytes(uint64(copied)), err).
			Then("try again; for a large file run `slackhand file %s --save`, which waits longer", r.ID)
	case copied > limit:
		return fault.New(fault.Invalid, "%s has more than %s", r.Name, humanize.IBytes(uint64(limit))).Then("open it in Slack: %s", r.Permalink)
	}
	return nil
}

// isSignInPage catches one that came without the redirect by which the client
// knows it. A canvas holds no form or script, and a real HTML file has its stated size.
func (r *reading) isSignInPage(body *bufio.Reader) bool {
	start, _ := body.Peek(body.Size()) // a failure shows when the body is copied
	sizeFits := int64(len(start)) == min(r.Size, int64(body.Size()))
	if r.Kind != Canvas && sizeFits {
		return false
	}
	return bytes.Contains(start, []byte("<form")) || bytes.Contains(start, []byte("<script"))
}
