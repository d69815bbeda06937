package workspace

import (
	"cmp"
	"context"
	"hash/crc32"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"slackhand/helper/fault"
	"slackhand/helper/internal/files"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// FileRequest asks for the content of a file, a canvas or a list.
type FileRequest struct {
	// Workspace is a workspace's name. Empty means the default one; a link selects its own.
	Workspace string
	// File is an ID, a link to the file, a link to a message that shares it, or #name for a channel's canvas.
	File string
	// Save asks only for the file's path, whatever its kind and size.
	Save bool
	// Offline leaves Slack alone, and answers from the saved copy.
	Offline bool
	// Cursor is the NextCursor of the page before.
	Cursor string
	// MaxBytes ends the page at about this much text. Zero means no such bound.
	MaxBytes int
}

// File is a file's content, or one page of it.
type File struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	MIMEType string `json:"mimetype"`
	Size     int64  `json:"size"`
	// Kind is text, pdf, canvas or list, which have Text; image, which has Image;
	// external, which is only a Link; or other, which has only a Path.
	Kind string `json:"kind"`
	Link string `json:"link"`
	// Path is where the file is saved, if it is.
	Path string `json:"path,omitempty"`
	// Covers gives a PDF's pages, a list's records or an image's pixels.
	Covers string `json:"covers,omitempty"`
	Text   string `json:"text"`
	// Image is a PNG, JPEG or WebP of at most 1,568 pixels a side, as ImageType says.
	Image     []byte `json:"-"`
	ImageType string `json:"-"`
	Reach
}

// fileCursor is a place in one part of a file's text.
type fileCursor struct {
	File   string `json:"f"`
	Part   string `json:"p,omitempty"`
	Offset int    `json:"o,omitempty"`
	Before uint32 `json:"c,omitempty"` // the checksum of the text up to Offset, which tells an edit
}

// ReadFile returns an image scaled down, the text of a text file or PDF, a canvas
// as Markdown, a list as a table, and the path of anything else. The file is
// saved in the archive once, and its text becomes searchable.
func (c *Client) ReadFile(ctx context.Context, request FileRequest) (*File, error) {
	deadline := time.Now().Add(c.wait)
	var cursor fileCursor
	if err := decodeCursor("f", request.Cursor, &cursor); err != nil {
		return nil, err
	}
	t, id, err := c.findFile(c.begin(ctx), request, cursor.File)
	if err != nil {
		return nil, err
	}
	if cursor.File != "" && cursor.File != id {
		return nil, errForeignCursor
	}
	wanted := files.Request{ID: id, From: cursor.Part, Resume: cursor.File != "", SaveOnly: request.Save, Deadline: deadline}
	return readFile(ctx, t, wanted, cursor, request.MaxBytes)
}

func readFile(ctx context.Context, t *team.Team, request files.Request, at fileCursor, maxBytes int) (*File, error) {
	content, err := files.Read(ctx, t, request)
	if err != nil {
		return nil, err
	}
	checksum := func(end int) uint32 { return crc32.ChecksumIEEE([]byte(content.Text[:end])) }
	if at.Offset < 0 || at.Offset > len(content.Text) || checksum(at.Offset) != at.Before {
		return nil, fault.New(fault.Invalid, "%s has changed since the page before", content.Name).Then("start again without the cursor")
	}
	file := &File{
		ID: request.ID, Name: content.Name, MIMEType: content.MIMEType, Size: content.Size, Kind: string(content.Kind),
		Link: cmp.Or(content.ExternalURL, content.Permalink), Path: content.Path, Covers: content.Covers,
		Text: content.Text[at.Offset:], Image: content.Image, ImageType: content.ImageType,
		Reach: Reach{Source: Archive, Notes: content.Notes},
	}
	file.drawsOn(t)
	if content.Live {
		file.Source = Live
	}
	if maxBytes > 0 {
		file.Text = fitting(file.Text, max(maxBytes-file.frameSize(), minPageBytes/2))
	}
	if end := at.Offset + len(file.Text); end < len(content.Text) {
		file.NextCursor = encodeCursor("f", fileCursor{request.ID, at.Part, end, checksum(end)})
	} else if content.Next != "" {
		file.NextCursor = encodeCursor("f", fileCursor{File: request.ID, Part: content.Next})
	}
	return file, nil
}

// frameSize is a little more than a file takes in print without its text.
func (f *File) frameSize() int {
	return 300 + len(f.Name) + len(f.Link) + len(f.Path) + len(strings.Join(f.Notes, "note: "))
}

func printedTextSize(text string) int {
	return len(markup.Printable(text)) + 2*strings.Count(text, "\n")
}

// fitting returns a start of the text that prints within the bytes, in whole lines where they are short enough.
func fitting(text string, bytes int) string {
	end := min(len(text), bytes)
	for ; ; end = end * 9 / 10 {
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
		if printedTextSize(text[:end]) <= bytes {
			break
		}
	}
	if line := strings.LastIndexByte(text[:end], '\n'); end < len(text) && line > end/2 {
		end = line + 1
	}
	return text[:end]
}

// What a link to a message brings along.
const (
	maxAttachments     = 4
	maxAttachmentBytes = 5 << 20
	attachmentWait     = 10 * time.Second
)

// ReadWithFiles is Read that, for a link to one message, also returns that
// message's small files, as far as the page has room for their text.
func (c *Client) ReadWithFiles(ctx context.Context, request ReadRequest) (*Page, []*File, error) {
	ctx = c.begin(ctx)
	page, err := c.Read(ctx, request)
	targets := request.targets()
	if err != nil || len(targets) != 1 || request.Cursor != "" {
		return page, nil, err
	}
	target, _ := parseTarget(targets[0]) // Read has accepted it
	space, _ := request.room(usualReadLimit)
	var shared []message.File
	for _, m := range page.Messages {
		space.bytes -= printedSize(m)
		if m.TS == target.Message && !m.Deleted {
			shared = m.Files
		}
	}
	shared = slices.DeleteFunc(slices.Clone(shared), func(f message.File) bool {
		return f.Size > maxAttachmentBytes || files.KindOf(f.MIMEType) == files.Other
	})
	t, err := c.teamOf(ctx, request.Workspace, target)
	if err != nil {
		return nil, nil, err
	}
	t = offlineIf(request.Offline, t)
	var attached []*File
	wanted := files.Request{Deadline: time.Now().Add(attachmentWait)}
	for i, f := range shared {
		if i == maxAttachments || space.bytes < minPageBytes || time.Now().After(wanted.Deadline) {
			break
		}
		wanted.ID = f.ID
		file, err := readFile(ctx, t, wanted, fileCursor{}, space.bytes/(min(len(shared), maxAttachments)-i))
		if err == nil {
			space.bytes -= file.frameSize() + printedTextSize(file.Text)
			attached = append(attached, file)
		} else if t.Slack != nil {
			page.note("%s is not shown: %s", f.ID, fault.From(err).Message)
		}
	}
	return page, attached, nil
}
