// Package journal keeps the envelopes of one forum channel, parsed, in an
// append-only file that several processes share. Unlike the archive it keeps
// every version of an edited message, and it loads without reading any JSON.
package journal

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/message"
)

// A file's first line is its format and a random name, by which a process notices that it was replaced.
const (
	anyFormat = "slackhand forum journal "
	format    = anyFormat + "1 "
)

// bufferSize holds any row but for its body: an envelope's other values have short limits.
const bufferSize = 32 << 10

// Replies is what a thread's root says about its replies.
type Replies struct {
	Count  int
	Latest message.TS
}

// Coverage is how far a channel's history has been read.
type Coverage struct {
	Through message.TS // every top-level message up to this one is known
	Whole   message.TS // when all its roots were last checked for replies
	Window  message.TS // when those back to the oldest running task were
	Markers string     // Slack's change markers at that time
}

// Contents is a journal at one moment. It never changes.
type Contents struct {
	Entries  []*fold.Entry // in the order of TS, and then of Edited
	Replies  map[message.TS]Replies
	Coverage Coverage
}

// Versions returns what is known of one message.
func (c *Contents) Versions(ts message.TS) []*fold.Entry {
	start, _ := slices.BinarySearchFunc(c.Entries, ts, func(e *fold.Entry, ts message.TS) int { return cmp.Compare(e.TS, ts) })
	end := start
	for end < len(c.Entries) && c.Entries[end].TS == ts {
		end++
	}
	return c.Entries[start:end]
}

// Version returns a message as it was after one edit, or nil.
func (c *Contents) Version(ts, edited message.TS) *fold.Entry {
	for _, version := range c.Versions(ts) {
		if version.Edited == edited {
			return version
		}
	}
	return nil
}

// Journal is safe for concurrent use.
type Journal struct {
	path string

	mutex    sync.Mutex
	memory   []byte // in place of the file
	heading  string
	loaded   int64 // the bytes behind contents and added
	contents *Contents
	added    *additions // what was read since the last Load, or nil
}

// additions wait apart, so that an Append costs no more than its own rows.
type additions struct {
	entries  []*fold.Entry
	replies  map[message.TS]Replies
	coverage Coverage
	deleted  map[message.TS]bool
}

// New touches no file. With an empty path the journal lives in memory alone.
func New(path string) *Journal { return &Journal{path: path, contents: &Contents{}} }

// Load returns the contents, with all that other processes have added. It
// returns the same pointer for as long as nothing changes.
func (j *Journal) Load() (*Contents, error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.path == "" {
		return j.settled(), nil
	}
	file, err := os.Open(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		j.restart("")
		return j.contents, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	err = j.catchUp(file, unix.LOCK_SH)
	return j.settled(), err
}

// Append stores the changes.
func (j *Journal) Append(changes *Changes) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	rows := changes.rows
	if len(rows) == 0 {
		return nil
	}
	if j.path == "" {
		j.memory = append(j.memory, rows...)
		j.read(bytes.NewReader(rows), int64(len(rows)))
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(j.path), config.DirMode); err != nil {
		return err
	}
	file, err := os.OpenFile(j.path, os.O_RDWR|os.O_CREATE, config.FileMode)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := j.catchUp(file, unix.LOCK_EX); err != nil {
		return err
	}
	if j.loaded == 0 {
		rows = append([]byte(format+rand.Text()+"\n"), rows...)
	}
	// Whatever lies past the last whole row was torn by a crash. Slack still has it.
	if err := file.Truncate(j.loaded); err != nil {
		return err
	}
	_, err = file.WriteAt(rows, j.loaded)
	return err
}

// catchUp locks the file until it is closed, and reads what is new in it.
func (j *Journal) catchUp(file *os.File, lock int) error {
	if err := unix.Flock(int(file.Fd()), lock); err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	heading, err := bufio.NewReader(io.NewSectionReader(file, 0, 128)).ReadString('\n')
	switch {
	case err != nil || !strings.HasPrefix(heading, anyFormat):
		heading = ""
	case !strings.HasPrefix(heading, format):
		return fault.New(fault.Invalid, "%s was written by a newer slackhand", j.path).Then("update slackhand")
	}
	if j.restart(heading); heading != "" && info.Size() > j.loaded {
		j.read(io.NewSectionReader(file, j.loaded, info.Size()-j.loaded), info.Size()-j.loaded)
	}
	return nil
}

func (j *Journal) restart(heading string) {
	if heading != j.heading {
		j.heading, j.loaded, j.contents, j.added = heading, int64(len(heading)), &Contents{}, nil
	}
}

// read takes in rows up to the first one that is not whole.
func (j *Journal) read(source io.Reader, size int64) {
	if j.added == nil {
		j.added = &additions{nil, map[message.TS]Replies{}, j.contents.Coverage, map[message.TS]bool{}}
	}
	for rows, end := bufio.NewReaderSize(source, bufferSize), j.loaded+size; ; {
		frame, err := rows.Peek(frameSize)
		if err != nil {
			return
		}
		kind, bodyAt, bodySize := frame[0], frameSize+int(binary.BigEndian.Uint32(frame[1:])), int(binary.BigEndian.Uint32(frame[5:]))
		row, err := rows.Peek(bodyAt)
		if err != nil || j.loaded+int64(bodyAt+bodySize) > end {
			return
		}
		entry, sound := j.added.take(kind, string(row[frameSize:]))
		if !sound {
			return
		}
		if entry != nil {
			entry.BodyAt, entry.BodySize = j.loaded+int64(bodyAt), int64(bodySize)
		}
		_, _ = rows.Discard(bodyAt + bodySize) // a failure ends the next Peek
		j.loaded += int64(bodyAt + bodySize)
	}
}

// settled merges the additions into new contents. Two processes may have added the same entry.
func (j *Journal) settled() *Contents {
	if j.added == nil {
		return j.contents
	}
	c := &Contents{Entries: inOrder(slices.Concat(j.contents.Entries, j.added.entries)), Replies: j.added.replies, Coverage: j.added.coverage}
	for root, read := range j.contents.Replies {
		if _, isNewer := c.Replies[root]; !isNewer {
			c.Replies[root] = read
		}
	}
	for ts, isDeleted := range j.added.deleted {
		versions := c.Versions(ts)
		for i, version := range versions {
			marked := *version
			marked.Deleted, versions[i] = isDeleted, &marked
		}
	}
	j.contents, j.added = c, nil
	return c
}

// inOrder sorts keys and not entries, which lie far apart in memory. Of two equal ones it keeps a whole one, or else the first.
func inOrder(entries []*fold.Entry) []*fold.Entry {
	type key struct {
		ts, edited message.TS
		rank, at   int
	}
	keys := make([]key, len(entries))
	for at, entry := range entries {
		if keys[at] = (key{entry.TS, entry.Edited, at, at}); entry.Partial {
			keys[at].rank += len(entries)
		}
	}
	slices.SortFunc(keys, func(a, b key) int {
		if a.ts != b.ts {
			return cmp.Compare(a.ts, b.ts)
		}
		return cmp.Or(cmp.Compare(a.edited, b.edited), cmp.Compare(a.rank, b.rank))
	})
	sorted := make([]*fold.Entry, 0, len(keys))
	for _, k := range slices.CompactFunc(keys, func(a, b key) bool { return a.ts == b.ts && a.edited == b.edited }) {
		sorted = append(sorted, entries[k.at])
	}
	return sorted
}

// Bodies returns the body of each entry. They stay in the file until they are asked for.
func (j *Journal) Bodies(entries []*fold.Entry) ([]string, error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	var source io.ReaderAt = bytes.NewReader(j.memory)
	if j.path != "" && len(entries) > 0 {
		file, err := os.Open(j.path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	bodies := make([]string, len(entries))
	for i, entry := range entries {
		body := make([]byte, entry.BodySize)
		if _, err := io.ReadFull(io.NewSectionReader(source, entry.BodyAt, entry.BodySize), body); err != nil {
			return nil, err
		}
		bodies[i] = string(body)
	}
	return bodies, nil
}
