// Package export reads and writes Slack's export layout: lists of people and
// conversations, and for each conversation a folder with a file for each day.
package export

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"

	"slackhand/helper/fault"
	"slackhand/helper/message"
)

// Limits, each far above what real exports need.
const (
	maxFileBytes   = 256 << 20
	maxExpansion   = 200 // of a ZIP, beyond maxFileBytes
	maxNesting     = 64  // of JSON
	maxFolderDepth = 6
)

// Export is an opened export. Its messages are read as they are asked for.
type Export struct {
	TeamID        string // empty if the export does not tell
	People        []message.Person
	Conversations []message.Conversation // also those that only a folder stands for
	// Newest is the last moment that the export is known to have seen. It does not say when it was made.
	Newest time.Time
	// Skipped grows as Records goes through the files.
	Skipped []Skip

	rewritten bool     // by Write, from an archive that may have had gaps
	gridTeams []string // all workspaces of an organisation's export
	days      []day    // in time order
	buffer    []byte
	zip       *zipSource // or else
	folder    fs.FS
}

// Skip is something in an export that was left out.
type Skip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	Lost   bool   `json:"lost,omitempty"` // it held messages, or may have
}

// file is a file of a ZIP or of a folder.
type file struct {
	name   string // with forward slashes
	zipped zipEntry
}

// Open opens an export, as a ZIP or as the folder that it was unpacked into.
func Open(name string) (*Export, error) {
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.NotFound, "there is no file or folder %s", name).Then(whatToGive)
	} else if err != nil {
		return nil, invalid("cannot read the export: %w", err)
	}
	if info.IsDir() {
		return OpenFS(os.DirFS(name))
	}
	if !info.Mode().IsRegular() {
		return nil, invalid("%s is neither a file nor a folder", name).Then(whatToGive)
	}
	packed, err := os.Open(name)
	if err != nil {
		return nil, invalid("cannot read the export: %w", err)
	}
	export := &Export{zip: &zipSource{packed, bufio.NewReaderSize(nil, 32<<10), flate.NewReader(nil)}}
	files, err := zipFiles(packed, info.Size(), name)
	if err == nil {
		err = export.survey(files)
	}
	if err != nil {
		return nil, errors.Join(err, packed.Close())
	}
	return export, nil
}

// OpenFS opens an unpacked export.
func OpenFS(folder fs.FS) (*Export, error) {
	export := &Export{folder: folder}
	var files []file
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && name == ".":
			return invalid("cannot read the export: %w", err)
		case err != nil:
			export.lose(name, err.Error())
		case entry.IsDir() && strings.Count(name, "/") >= maxFolderDepth:
			export.skip(name, "deeper than any folder of an export")
			return fs.SkipDir
		case entry.Type().IsRegular():
			files = append(files, file{name: name})
		case !entry.IsDir():
			export.skip(name, "a link or a special file")
		}
		return nil
	})
	if err == nil {
		err = export.survey(files)
	}
	if err != nil {
		return nil, err
	}
	return export, nil
}

// Close releases the ZIP.
func (e *Export) Close() error {
	if e.zip == nil {
		return nil
	}
	return e.zip.Close()
}

const whatToGive = "give the ZIP that Slack's export page made, or the folder that it was unpacked into"

func invalid(format string, args ...any) *fault.Error {
	return fault.New(fault.Invalid, format, args...)
}

func (e *Export) skip(name, reason string) {
	e.Skipped = append(e.Skipped, Skip{Path: strings.ToValidUTF8(name, "?"), Reason: reason})
}

func (e *Export) lose(name, reason string) {
	e.skip(name, reason)
	e.Skipped[len(e.Skipped)-1].Lost = true
}
