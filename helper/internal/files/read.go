// Package files fetches Slack's files, keeps them in the archive, and turns
// them into what a model can read: text, Markdown or a small image.
package files

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
)

// Kind says how a file is shown.
type Kind string

// The kinds.
const (
	Text     Kind = "text"
	Image    Kind = "image"
	PDF      Kind = "pdf"
	Canvas   Kind = "canvas"
	List     Kind = "list"
	External Kind = "external" // a link to a third party, which is never fetched
	Other    Kind = "other"    // only saved
)

// maxShownBytes is the size of the largest file whose content is shown.
const maxShownBytes = 20 << 20

// Request asks for a file, or for a later part of it.
type Request struct {
	ID string
	// From is the Next of the part before.
	From string
	// Resume says that an earlier read is being continued, so that what it saved still holds.
	Resume bool
	// SaveOnly asks for the path, and not for the content.
	SaveOnly bool
	// Deadline ends the wait for Slack. A download gets more time, in step with its size.
	Deadline time.Time
}

// Content is a file as it is shown.
type Content struct {
	Info
	Part
	Kind Kind
	// Path is where the bytes are, if they stay anywhere.
	Path      string
	Image     []byte
	ImageType string
	// Live says that Slack was asked, and answered.
	Live  bool
	Notes []string
}

// Part is as much of a file's text as is made at once.
type Part struct {
	Text string `json:"text"`
	// Covers says which part this is, such as "pages 1–50 of 120".
	Covers string `json:"covers"`
	Next   string `json:"next"`
}

// reading is one Read under way.
type reading struct {
	Request
	Content
	team   *team.Team
	folder folder
	stale  bool // Slack has another version than the folder
}

// waiting bounds the calls to Slack, which Read's own context leaves free for the download's sake.
func (r *reading) waiting(ctx context.Context) context.Context {
	return slack.WaitUntil(ctx, r.Deadline)
}

// Read returns a file's content, and makes its text searchable.
func Read(ctx context.Context, t *team.Team, request Request) (Content, error) {
	r := &reading{Request: request, team: t}
	if err := r.describe(r.waiting(ctx)); err != nil {
		return Content{}, err
	}
	if r.Kind = r.declaredKind(); r.Kind == External {
		return r.Content, nil
	}
	if (r.Kind == Image || r.Kind == PDF) && r.Size > maxShownBytes && !r.SaveOnly {
		return Content{}, r.tooLarge()
	}
	if err := r.openFolder(r.waiting(ctx)); err != nil {
		return Content{}, err
	}
	err := r.show(ctx)
	switch {
	case !r.folder.temporary:
	case err == nil && r.Kind == Other:
		r.Notes = append(r.Notes, "the archive does not keep this file, so the copy is in a temporary folder")
	default:
		if r.Kind == Image {
			r.Notes = append(r.Notes, "the archive does not keep this file; repeat with save to get a path")
		}
		r.Path = ""
		err = cmp.Or(err, os.RemoveAll(r.folder.path))
	}
	return r.Content, err
}

func (r *reading) show(ctx context.Context) error {
	switch r.Kind {
	case Canvas:
		return r.showPart(ctx, r.canvas)
	case List:
		return r.showPart(ctx, r.list)
	}
	if err := r.download(ctx); err != nil {
		return err
	}
	if r.SaveOnly {
		r.Kind = Other
		return nil
	}
	if err := r.sniff(); err != nil || r.Kind == Other {
		return err
	}
	switch {
	case r.Size > maxShownBytes && r.Kind == Text:
		r.Kind = Other
		r.Notes = append(r.Notes, r.tooLarge().Message)
		return nil
	case r.Size > maxShownBytes:
		return r.tooLarge()
	case r.Kind == PDF:
		return r.showPart(ctx, r.pdf)
	case r.Kind == Image:
		return r.image(ctx)
	}
	return r.text(ctx)
}

// declaredKind goes by what Slack says, before any byte is fetched.
func (i Info) declaredKind() Kind {
	switch {
	case i.ExternalURL != "":
		return External
	case i.Filetype == "quip" || i.Filetype == "canvas":
		return Canvas
	case i.Filetype == "list":
		return List
	}
	return KindOf(i.MIMEType)
}

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp", "image/tiff"}

// KindOf tells what a file of a media type would be shown as.
func KindOf(mimeType string) Kind {
	switch {
	case slices.Contains(imageTypes, mimeType):
		return Image
	case mimeType == "application/pdf":
		return PDF
	case mimeType == "application/vnd.slack-docs":
		return Canvas
	case mimeType == "application/vnd.slack-list":
		return List
	case strings.HasPrefix(mimeType, "text/") || mimeType == "application/json":
		return Text
	}
	return Other
}

// sniff lets the bytes correct Slack, which goes by the name. What claims to be
// an image or a PDF and is neither stays so, to be refused as damaged.
func (r *reading) sniff() error {
	file, err := os.Open(r.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 512))
	found := KindOf(strings.TrimSuffix(http.DetectContentType(head), "; charset=utf-8"))
	switch {
	case r.Kind == Text && found != PDF && !slices.Contains(head, 0): // text may hold escapes, or begin with "BM"
	case found == Image || found == PDF || r.Kind == Text || r.Kind == Other:
		r.Kind = found
	}
	return err
}

func (r *reading) tooLarge() *fault.Error {
	return r.cannotShow("it has %s, and the limit is %s", humanize.IBytes(uint64(r.Size)), humanize.IBytes(maxShownBytes))
}

func (r *reading) cannotShow(format string, args ...any) *fault.Error {
	return fault.New(fault.Invalid, "%s cannot be shown: "+format, append([]any{r.Name}, args...)...).
		Then("repeat with save to get the path of the file itself")
}

// heavy lets one image or PDF be decoded at a time, which bounds memory however many calls there are.
var heavy = make(chan struct{}, 1)

// takeTurn returns a context that ends with the caller's time, of which the download may have left little.
func (r *reading) takeTurn(ctx context.Context) (_ context.Context, done func(), err error) {
	ctx, cancel := slack.Bounded(ctx)
	select {
	case heavy <- struct{}{}:
		if ctx.Err() == nil {
			return ctx, func() { cancel(); <-heavy }, nil
		}
		<-heavy
	case <-time.After(max(time.Until(r.Deadline), time.Second)):
	case <-ctx.Done():
	}
	cancel()
	return nil, nil, r.outOfTime()
}

func (r *reading) outOfTime() error {
	return fault.New(fault.Unavailable, "%s was downloaded, and this call has no time left to read it", r.Name).
		Then("repeat the call, or run `slackhand file %s`, which waits longer", r.ID)
}
