package outbox

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dustin/go-humanize"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
	"slackhand/helper/message"
)

// The limits of one upload.
const (
	MaxFiles     = 10
	MaxFileBytes = 100 << 20
)

// File is a file to upload. Only content with this hash is sent.
type File struct {
	Name   string `json:"name"`
	Path   string `json:"path,omitempty"` // absolute, with links resolved
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

func (p *planner) attach(paths []string) error {
	if len(paths) > MaxFiles {
		return fault.New(fault.Invalid, "%d files are more than the %d that one message takes", len(paths), MaxFiles).Then("send them in several")
	}
	for _, path := range paths {
		if err := p.attachPath(path); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) attachPath(typed string) error {
	if _, err := os.Lstat(typed); err != nil {
		typed = message.Trim(typed)
	}
	given, err := filepath.Abs(config.ExpandHome(typed, p.box.Teams.Getenv))
	if err != nil {
		return err
	}
	path, err := filepath.EvalSymlinks(given)
	if err != nil {
		return fault.New(fault.NotFound, "cannot read %s: %w", given, cmp.Or(errors.Unwrap(err), err)).Then("check the path")
	}
	paths, saved := p.in.Paths, filepath.Dir(p.in.Archive.FileDir("F"))
	if (isWithin(path, paths.Data) || isWithin(path, paths.State)) && !isWithin(path, saved) {
		return fault.New(fault.Invalid, "%s is one of slackhand's own files, with its credentials and archive, which it never sends", path)
	}
	content, err := openRegular(path)
	if err != nil {
		return err
	}
	defer content.Close()
	if secretPath().MatchString(path) || secretPath().MatchString(given) {
		p.Secrets = append(p.Secrets, "the file "+path)
	}
	return p.addFile(File{Name: filepath.Base(given), Path: path}, content)
}

func (p *planner) attachBytes(name string, content []byte) error {
	p.Bytes = content
	return p.addFile(File{Name: name}, bytes.NewReader(content))
}

func (p *planner) addFile(file File, content io.Reader) error {
	sum, limited := sha256.New(), &io.LimitedReader{R: content, N: MaxFileBytes + 1}
	if _, err := p.scanner.text(file.Name); err != nil {
		return err
	}
	kinds, err := p.scanner.stream(io.TeeReader(limited, sum))
	if err != nil {
		return explained(file.Name, err)
	}
	file.Size, file.SHA256 = MaxFileBytes+1-limited.N, fmt.Sprintf("%x", sum.Sum(nil))
	if file.Size == 0 {
		return fault.New(fault.Invalid, "%s is empty, and Slack takes no empty file", file.Name)
	}
	for _, kind := range kinds {
		p.Secrets = append(p.Secrets, kind+" in "+file.Name)
	}
	p.Files = append(p.Files, file)
	return checkSize(file.Name, file.Size)
}

func checkSize(name string, size int64) error {
	if size <= MaxFileBytes {
		return nil
	}
	return fault.New(fault.Invalid, "%s is larger than the limit of %s", name, humanize.IBytes(MaxFileBytes)).Then("compress it, or share a link")
}

// openRegular does not wait for a writer when the path is a pipe.
func openRegular(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, fault.New(fault.Invalid, "cannot read the file: %w", err)
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fault.New(fault.Invalid, "%s is not an ordinary file", path).Then("name the files themselves")
	} else if err == nil {
		err = checkSize(path, info.Size())
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// isWithin compares folders and not their names, which links and case would fool.
func isWithin(path, folder string) bool {
	wanted, err := os.Stat(folder)
	for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, wanted) {
			return true
		}
	}
	return false
}
