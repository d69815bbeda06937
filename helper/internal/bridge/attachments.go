package bridge

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/coder/acp-go-sdk"
	"github.com/google/renameio/v2"
	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

const (
	maxFiles     = 20 // in one prompt
	maxFileBytes = 100 << 20
	maxImages    = 6 << 20   // bytes in one prompt, which is one line of JSON
	maxImage     = 3_750_000 // models take 5 MB of base64
)

var errLargeFile = errors.New("it is larger than 100 MiB")

// attachments are the files of one prompt.
type attachments struct {
	*bridge
	folder string
	images bool // the agent takes them in a prompt

	blocks        []acp.ContentBlock
	count, inline int
}

// fetch saves a message's files, and returns a line on each.
func (a *attachments) fetch(ctx context.Context, record message.Record) string {
	var lines strings.Builder
	var blocks []acp.ContentBlock
	for _, file := range gjson.Get(record.Raw, "files").Array() {
		path, err := a.save(slack.WaitUntil(ctx, time.Now().Add(5*time.Minute)), file, record)
		if err != nil {
			fmt.Fprintf(&lines, "\n[%s is not available: %s]", file.Get("id").Str, fault.From(err).Message)
			continue
		}
		fmt.Fprintf(&lines, "\n[%s is saved as %s]", file.Get("id").Str, path)
		blocks = append(blocks, a.block(path))
	}
	a.blocks = append(blocks, a.blocks...) // messages come newest first
	return lines.String()
}

func (a *attachments) save(ctx context.Context, file gjson.Result, in message.Record) (string, error) {
	if a.count++; a.count > maxFiles {
		return "", fmt.Errorf("a turn takes %d files", maxFiles)
	}
	if file.Get("file_access").Str == "check_file_info" {
		info, err := a.chat.client.Call(ctx, "files.info", slack.Args{"file": file.Get("id").Str})
		if err != nil {
			return "", err
		}
		if file = info.Get("file"); !a.admits(file.Get("user").Str, in) {
			return "", errors.New("its owner may not use this bridge")
		}
	}
	address := cmp.Or(file.Get("url_private_download").Str, file.Get("url_private").Str)
	switch {
	case address == "" || file.Get("is_external").Bool():
		return "", errors.New("it is not kept in Slack")
	case file.Get("size").Int() > maxFileBytes:
		return "", errLargeFile
	}
	// With its ID in front, no file has a name that an agent would take instructions or settings from.
	path := filepath.Join(a.folder, fileName(file.Get("id").Str+"-"+file.Get("name").Str))
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		return path, nil
	}
	return path, a.download(ctx, address, path)
}

func fileName(name string) string {
	const longest = 50 // characters, of up to four bytes
	safe := []rune(strings.Map(func(char rune) rune {
		if unicode.In(char, unicode.Letter, unicode.Number, unicode.Mark) || char == '.' || char == '-' {
			return char
		}
		return '_'
	}, name))
	if len(safe) > longest {
		safe = slices.Delete(safe, longest-10, len(safe)-10) // the end holds the extension
	}
	return string(safe)
}

func (a *attachments) download(ctx context.Context, address, path string) error {
	response, err := a.chat.client.Download(ctx, address)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := os.MkdirAll(a.folder, config.DirMode); err != nil {
		return err
	}
	saved, err := renameio.NewPendingFile(path, renameio.WithTempDir(a.folder), renameio.WithStaticPermissions(config.FileMode))
	if err != nil {
		return err
	}
	defer func() { _ = saved.Cleanup() }()
	if size, err := io.Copy(saved, io.LimitReader(response.Body, maxFileBytes+1)); err != nil || size > maxFileBytes {
		return cmp.Or(err, errLargeFile)
	}
	return saved.CloseAtomicallyReplace()
}

// block holds an image itself where the agent can take it, and otherwise points to the file.
func (a *attachments) block(path string) acp.ContentBlock {
	if info, err := os.Stat(path); err == nil && a.images && info.Size() <= int64(min(maxImage, maxImages-a.inline)) {
		content, _ := os.ReadFile(path) // nothing is no image
		if kind := http.DetectContentType(content); slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
			a.inline += len(content)
			return acp.ImageBlock(base64.StdEncoding.EncodeToString(content), kind)
		}
	}
	return acp.ResourceLinkBlock(filepath.Base(path), (&url.URL{Scheme: "file", Path: path}).String())
}
