// Package archive keeps one workspace's messages and searches them.
//
// The log is the archive. The SQLite index beside it records how much of the
// log it holds, so whatever a crash leaves is healed by replaying the rest, and
// a broken index is built again. Any number of processes may read; writers take
// turns by a file lock.
package archive

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/mattn/go-sqlite3"
	"golang.org/x/sync/semaphore"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive/journal"
	"slackhand/helper/internal/config"
)

// The files of an archive's folder.
const (
	logName           = "log.jsonl.zst"
	indexName         = "index.db"
	lockName          = "write.lock"
	filesName         = "files"
	conversationsName = "conversations"
)

const (
	lockPoll = 3 * time.Millisecond
	// maxAttempts bounds how often an operation starts again on a new index.
	maxAttempts = 3
)

var errBusy = errors.New("another writer holds the archive")

// Archive is safe for use by several goroutines.
type Archive struct {
	dir    string
	writer *semaphore.Weighted

	mutex  sync.Mutex
	opened *index // nil until first used
	closed bool
}

// CheckBuild fails in a binary that was built without SQLite's text index.
func CheckBuild() error {
	if hasFTS5 {
		return nil
	}
	return fault.New(fault.Unavailable, "this slackhand was built without SQLite's text index").
		Then("build it again with -tags sqlite_fts5, as make and install.sh do")
}

// Open returns the archive in a folder, which is made on first use. It reads
// only the log's first line, to refuse a newer format.
func Open(dir string) (*Archive, error) {
	if err := CheckBuild(); err != nil {
		return nil, err
	}
	log, err := journal.Open(filepath.Join(dir, logName))
	if err == nil {
		err = log.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.From(err)
	}
	return &Archive{dir: dir, writer: semaphore.NewWeighted(1)}, nil
}

// Close releases the files. Operations that are under way fail.
func (a *Archive) Close() error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.closed = true
	return a.release()
}

func (a *Archive) release() error {
	if a.opened == nil {
		return nil
	}
	old := a.opened
	a.opened = nil
	return old.close()
}

// current returns the index that the folder holds now, and the size of its log.
func (a *Archive) current() (*index, int64, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.closed {
		return nil, 0, fs.ErrClosed
	}
	if a.opened != nil {
		if size, same := a.opened.onDisk(); same {
			return a.opened, size, nil
		}
		_ = a.release() // its files are gone, and nothing in them is needed
	}
	opened, err := openIndex(a.dir)
	if err != nil {
		return nil, 0, err
	}
	a.opened = opened
	size, _ := opened.onDisk()
	return opened, size, nil
}

// read runs a query without waiting for writers, unless the index is being built.
// The query may run more than once.
func read[T any](ctx context.Context, a *Archive, query func(*index) (T, error)) (result T, err error) {
	if err := ctx.Err(); err != nil {
		return result, a.explain(err)
	}
	x, size, err := a.current()
	if err == nil {
		var at progress
		if at, err = x.progress(); err == nil && at.built && at.position <= size {
			if at.position < size {
				// A writer is at work or has died. If healing fails, as on a full
				// disk, the index still holds all that was reported as stored.
				_ = a.tryWrite(ctx, func(*index) error { return nil })
			}
			if result, err = query(x); err == nil || !x.isLost(err) {
				return result, a.explain(err)
			}
		}
	}
	return write(ctx, a, query)
}

// write runs a change, alone and on an index that holds the whole log. The
// change may run more than once.
func write[T any](ctx context.Context, a *Archive, change func(*index) (T, error)) (result T, err error) {
	err = a.locked(ctx, true, func() error {
		return a.healed(ctx, func(x *index) (err error) {
			result, err = change(x)
			return err
		})
	})
	return result, err
}

// update is write for a change that has no result.
func (a *Archive) update(ctx context.Context, change func(*index) error) error {
	return a.locked(ctx, true, func() error { return a.healed(ctx, change) })
}

// tryWrite is update, but returns errBusy in place of waiting.
func (a *Archive) tryWrite(ctx context.Context, change func(*index) error) error {
	return a.locked(ctx, false, func() error { return a.healed(ctx, change) })
}

func (a *Archive) locked(ctx context.Context, wait bool, work func() error) error {
	unlock, err := a.lock(ctx, wait)
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.New(fault.Unavailable, "another process is writing or indexing the archive: %w", err).Then("try again shortly")
	} else if err != nil {
		return a.explain(err)
	}
	defer unlock()
	return a.explain(work())
}

// lock queues this process's writers, so that only one polls the file.
func (a *Archive) lock(ctx context.Context, wait bool) (unlock func(), err error) {
	if !a.writer.TryAcquire(1) {
		if !wait {
			return nil, errBusy
		}
		if err := a.writer.Acquire(ctx, 1); err != nil {
			return nil, err
		}
	}
	file := flock.New(filepath.Join(a.dir, lockName), flock.SetPermissions(config.FileMode))
	unlock = func() {
		_ = file.Close() // closing ends the lock whatever it returns
		a.writer.Release(1)
	}
	var held bool
	if err = os.MkdirAll(a.dir, config.DirMode); err == nil {
		held, err = file.TryLock()
	}
	if err == nil && !held && wait {
		held, err = file.TryLockContext(ctx, lockPoll)
	}
	if !held {
		unlock()
		return nil, cmp.Or(err, errBusy)
	}
	return unlock, nil
}

// healed brings the index up to the log and runs work, on a new index if this
// one turns out to be broken. The caller holds the lock.
func (a *Archive) healed(ctx context.Context, work func(*index) error) (err error) {
	for range maxAttempts {
		var x *index
		var size int64
		if x, size, err = a.current(); err == nil {
			if err = x.replay(ctx, size); err == nil {
				err = work(x)
			}
		}
		if err == nil || !isBroken(err) && (x == nil || !x.isLost(err)) {
			return err
		}
		if err := resetIndex(a.dir); err != nil {
			return err
		}
	}
	return err
}

// explain turns a failure into one that names the next step.
func (a *Archive) explain(err error) error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	if errors.Is(err, context.Canceled) {
		return fault.New(fault.Unavailable, "interrupted: %w", err).Then("run it again to go on; nothing that was stored is lost")
	}
	failure := fault.New(fault.Unavailable, "the archive in %s: %w", a.dir, err)
	fromSQLite, _ := errors.AsType[sqlite3.Error](err)
	for _, full := range []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG} {
		if errors.Is(err, full) || fromSQLite.SystemErrno == full || fromSQLite.Code == sqlite3.ErrFull {
			return failure.Then("free some disk space and try again; nothing that was stored is lost")
		}
	}
	return failure
}
