// Package journal keeps the envelopes of one forum channel, parsed, in an
// append-only file that several processes share. Unlike the archive it keeps
// every version of an edited message, and it loads without reading any JSON.
package journal

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"maps"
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

// Journal is safe for concurrent use.
type Journal struct {
	path string

	mutex    sync.Mutex
	heading  string
	loaded   int64 // the bytes behind contents
	contents *Contents
}

// New touches no file. With an empty path the journal lives in memory alone.
func New(path string) *Journal { return &Journal{path: path, contents: &Contents{}} }

// Load returns the contents, with all that other processes have added. It
// returns the same pointer for as long as nothing changes.
func (j *Journal) Load() (*Contents, error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.path == "" {
		return j.contents, nil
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
	return j.contents, err
}

// Append stores the changes.
func (j *Journal) Append(changes *Changes) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	rows := changes.rows.Bytes()
	if len(rows) == 0 {
		return nil
	}
	if j.path == "" {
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
		j.heading, j.loaded, j.contents = heading, int64(len(heading)), &Contents{}
	}
}

// read takes in rows up to the first one that is not whole.
func (j *Journal) read(source io.Reader, size int64) {
	next := &Contents{Entries: slices.Clone(j.contents.Entries), Replies: map[message.TS]Replies{}, Coverage: j.contents.Coverage}
	maps.Copy(next.Replies, j.contents.Replies)
	deleted := map[message.TS]bool{}
	for rows := bufio.NewReaderSize(source, int(min(size, 64<<10))); ; {
		line, err := rows.ReadString('\n')
		if err != nil {
			break
		}
		row, end := cursor{rest: line}, j.loaded+int64(len(line))
		switch row.text() {
		case "entry":
			entry := row.entry()
			if row.damaged = row.damaged || !j.takeBody(rows, entry); !row.damaged {
				entry.BodyAt, end = end, end+entry.BodySize
				next.Entries = append(next.Entries, entry)
			}
		case "deleted":
			if ts, isDeleted := row.ts(), row.flag(); !row.damaged {
				deleted[ts] = isDeleted
			}
		case "replies":
			if root, read := row.ts(), (Replies{int(row.number()), row.ts()}); !row.damaged {
				next.Replies[root] = read
			}
		case "coverage":
			if read := (Coverage{row.ts(), row.ts(), row.ts(), row.text()}); !row.damaged {
				next.Coverage = read
			}
		default:
			row.damaged = true
		}
		if row.damaged {
			break
		}
		j.loaded = end
	}
	next.settle(deleted)
	j.contents = next
}

// takeBody leaves a body in the file until Bodies is asked for it.
func (j *Journal) takeBody(rows *bufio.Reader, entry *fold.Entry) (whole bool) {
	if j.path == "" {
		body, _ := io.ReadAll(io.LimitReader(rows, entry.BodySize)) // a read from memory does not fail
		entry.Body = string(body)
		return true
	}
	_, err := rows.Discard(int(entry.BodySize))
	return err == nil
}

// settle orders the entries, of which two processes may have added the same, and marks the deleted ones.
func (c *Contents) settle(deleted map[message.TS]bool) {
	slices.SortFunc(c.Entries, func(a, b *fold.Entry) int {
		if a.TS != b.TS {
			return cmp.Compare(a.TS, b.TS)
		}
		return cmp.Or(cmp.Compare(a.Edited, b.Edited), cmp.Compare(a.BodyAt, b.BodyAt))
	})
	c.Entries = slices.CompactFunc(c.Entries, func(a, b *fold.Entry) bool { return a.TS == b.TS && a.Edited == b.Edited })
	for ts, isDeleted := range deleted {
		versions := c.Versions(ts)
		for i, version := range versions {
			marked := *version
			marked.Deleted, versions[i] = isDeleted, &marked
		}
	}
}

// Bodies returns the body of each entry.
func (j *Journal) Bodies(entries []*fold.Entry) ([]string, error) {
	bodies := make([]string, len(entries))
	if j.path == "" || len(entries) == 0 {
		for i, entry := range entries {
			bodies[i] = entry.Body
		}
		return bodies, nil
	}
	file, err := os.Open(j.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for i, entry := range entries {
		body := make([]byte, entry.BodySize)
		if _, err := file.ReadAt(body, entry.BodyAt); err != nil {
			return nil, err
		}
		bodies[i] = string(body)
	}
	return bodies, nil
}
