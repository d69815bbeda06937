package syncer

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"slackhand/helper/internal/config"
)

// The locks of a workspace. The system frees them when their process dies.
const (
	watcherLock = "sync-watcher.lock" // held by the one process that syncs in the background
	passLock    = "sync-pass.lock"    // held during a sync
	wantedLock  = "sync-wanted.lock"  // shared by the syncs that someone has asked for
)

var errBusy = errors.New("another process is syncing this workspace")

func lockOf(paths config.Paths, workspace, name string) (*flock.Flock, error) {
	folder := paths.WorkspaceState(workspace)
	return flock.New(filepath.Join(folder, name), flock.SetPermissions(config.FileMode)), os.MkdirAll(folder, config.DirMode)
}

// takeTurn waits until no other sync of the workspace runs. A background sync
// gives way to one that someone has asked for: its context ends.
func (p *pass) takeTurn(ctx context.Context) (_ context.Context, release func(), err error) {
	turn, turnErr := lockOf(p.Paths, p.Account.Name, passLock)
	wanted, wantedErr := lockOf(p.Paths, p.Account.Name, wantedLock)
	if err := errors.Join(turnErr, wantedErr); err != nil {
		return ctx, nil, err
	}
	unlock := func() { _, _ = turn.Unlock(), wanted.Unlock() } // closing the files frees them in any case
	if err := p.await(ctx, turn, wanted); err != nil {
		unlock()
		return ctx, nil, err
	}
	if !p.background {
		return ctx, unlock, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	stop := every(heartbeat, func() {
		if free, _ := wanted.TryLock(); !free {
			cancel()
		}
		_ = wanted.Unlock()
	})
	return ctx, func() { stop(); cancel(); unlock() }, nil
}

func (p *pass) await(ctx context.Context, turn, wanted *flock.Flock) error {
	const pause = 50 * time.Millisecond
	defer p.tally(func() { p.progress.Queued, p.answer = false, time.Now() })
	for {
		if !p.background {
			if _, err := wanted.TryRLock(); err != nil {
				return err
			}
		}
		if mine, err := turn.TryLock(); mine || err != nil {
			return err
		}
		if p.background || p.outOfTime() {
			return errBusy
		}
		p.tally(func() { p.progress.Queued = true })
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
