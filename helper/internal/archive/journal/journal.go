// Package journal is the archive's log: lines of JSON in one append-only file
// of small zstd frames, so that one line is read without its neighbours and
// zstdcat reads them all. Callers let one process write at a time.
package journal

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
)

// Format is the version in the first line of every log.
const Format = 1

// Log is an open log file.
type Log struct {
	// ID changes whenever the file is rewritten, and with it every Position.
	ID string

	file *os.File
}

// Line appends one line to some text, without a line end.
type Line func(text []byte) []byte

// Position says where a line lies.
type Position struct {
	Frame int64 // the frame's offset in the file
	Start int   // the line's offset in the frame's text
}

// Compare orders positions as the log does.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Frame, other.Frame), cmp.Compare(p.Start, other.Start))
}

// Open opens a log, and refuses one of a newer format. A missing file is fs.ErrNotExist.
func Open(path string) (*Log, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	log := &Log{file: file}
	first, err := log.frameAt(0)
	line, _, _ := strings.Cut(first.Text, "\n")
	format := gjson.Get(line, "format").Int()
	switch {
	case err != nil && !errors.Is(err, ErrDamaged):
	case format > Format:
		err = fault.New(fault.Unavailable, "%s has format %d, and this slackhand reads only format %d", path, format, Format).
			Then("update slackhand; the archive is untouched")
	case format < 1:
		err = fault.New(fault.Unavailable, "%s does not begin as a slackhand log does", path).
			Then("restore it from a backup, or move it away to start an empty archive")
	default:
		log.ID = gjson.Get(line, "id").Str
		return log, nil
	}
	return nil, errors.Join(err, file.Close())
}

// Replace writes a new log with the lines that fill adds, and then puts it in
// path's place. A crash leaves the old log or the new one.
func Replace(path string, fill func(add func(lines []Line) error) error) error {
	draft := path + ".new" // one name, so that the next draft overwrites what a crash left
	file, err := os.OpenFile(draft, os.O_RDWR|os.O_CREATE|os.O_TRUNC, config.FileMode)
	if err != nil {
		return err
	}
	add := func(lines []Line) error {
		frames, _ := pack(lines, 0)
		_, err := file.Write(frames)
		return err
	}
	err = add([]Line{func(text []byte) []byte {
		return fmt.Appendf(text, `{"kind":"log","format":%d,"id":%q}`, Format, rand.Text())
	}})
	if err == nil {
		err = fill(add)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// Append writes lines at the log's end, which the caller knows, and returns
// their positions and the new end once they are on disk.
func (l *Log) Append(end int64, lines []Line) ([]Position, int64, error) {
	frames, positions := pack(lines, end)
	_, err := l.file.WriteAt(frames, end)
	if err == nil {
		err = l.file.Sync()
	}
	if err != nil {
		return nil, 0, errors.Join(err, l.Truncate(end))
	}
	return positions, end + int64(len(frames)), nil
}

// Truncate cuts off a tail that was never written whole.
func (l *Log) Truncate(end int64) error { return l.file.Truncate(end) }

// Stat describes the open file, which may since have been replaced.
func (l *Log) Stat() (fs.FileInfo, error) { return l.file.Stat() }

// Close closes the file.
func (l *Log) Close() error { return l.file.Close() }

// Reader reads lines by position. It keeps one frame, so read in the log's order.
type Reader struct {
	log   *Log
	frame Frame
}

// Reader returns a Reader for one goroutine.
func (l *Log) Reader() *Reader { return &Reader{log: l} }

// Line returns the line at a position.
func (r *Reader) Line(at Position) (line string, err error) {
	if r.frame.Offset != at.Frame || r.frame.Text == "" {
		if r.frame, err = r.log.frameAt(at.Frame); err != nil {
			return "", err
		}
	}
	if at.Start < 0 || at.Start >= len(r.frame.Text) {
		return "", ErrDamaged
	}
	line, _, _ = strings.Cut(r.frame.Text[at.Start:], "\n")
	return strings.Clone(line), nil // or each line would keep its whole frame in memory
}
