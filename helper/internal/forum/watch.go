package forum

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/syncer"
)

// The watch is whichever process holds the lock. It is stopped by a file and
// not a signal, because that process may be a sync with other work to do.
const (
	watchLock = "watch.lock"
	watchOff  = "watch.off"
	lockRetry = 20 * time.Millisecond
)

// WatchState says whether this machine watches the forum.
type WatchState struct {
	Watching bool     `json:"watching"`
	Notes    []string `json:"notes,omitempty"`
}

// Watching asks whether some process is the watch.
func (f *Forum) Watching() (WatchState, error) {
	lock := flock.New(f.path(watchLock))
	defer lock.Close()
	free, err := lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return WatchState{}, nil
	}
	return WatchState{Watching: err == nil && !free}, err
}

// StartWatch starts a process that outlives this one and calls Watch, unless there is a watch already.
func (f *Forum) StartWatch(ctx context.Context) (WatchState, error) {
	notes, err := f.switchOn(ctx)
	if err != nil {
		return WatchState{}, err
	}
	if state, err := f.Watching(); err != nil || state.Watching {
		return WatchState{state.Watching, notes}, err
	}
	program, err := os.Executable()
	if err != nil {
		return WatchState{}, err
	}
	watch := exec.Command(program, "forum", "watch", "--foreground")
	watch.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := watch.Start(); err != nil {
		return WatchState{}, err
	}
	go watch.Wait() //nolint:errcheck // only so that a server collects no zombies
	return WatchState{true, notes}, f.awaitWatching(ctx, true, "the watch did not start")
}

// StopWatch ends the watch, and keeps Keep from taking it up, until it is started again.
func (f *Forum) StopWatch(ctx context.Context) (WatchState, error) {
	if err := f.teams.CheckPersonal(); err != nil {
		return WatchState{}, err
	}
	if err := os.MkdirAll(f.path(), config.DirMode); err != nil {
		return WatchState{}, err
	}
	if err := os.WriteFile(f.path(watchOff), nil, config.FileMode); err != nil {
		return WatchState{}, err
	}
	return WatchState{}, f.awaitWatching(ctx, false, "the watch has not stopped yet")
}

func (f *Forum) awaitWatching(ctx context.Context, wanted bool, otherwise string) error {
	for patience := time.After(20 * time.Second); ; {
		if state, err := f.Watching(); err != nil || state.Watching == wanted {
			return err
		}
		select {
		case <-time.After(lockRetry):
		case <-ctx.Done():
			return ctx.Err()
		case <-patience:
			return fault.New(fault.Unavailable, "%s", otherwise).Then("`slackhand forum watch --foreground` shows what happens")
		}
	}
}

// switchOn refuses a watch that would do nothing, and notes the channels that it leaves out.
func (f *Forum) switchOn(ctx context.Context) (notes []string, err error) {
	rooms, err := f.joined(ctx, Scope{})
	if err != nil {
		return nil, err
	}
	for _, r := range rooms {
		if !r.in.Config.Archive.Enabled {
			return nil, fault.New(fault.Invalid, "a watch could keep nothing, since archive.enabled is false").Then("the inbox reads Slack each time, and can wait")
		}
		if !syncer.Unattended(r.in) {
			notes = append(notes, r.Label()+" is not watched: it needs a working login, and on an Enterprise session archive.sync_enterprise")
		}
	}
	if len(notes) == len(rooms) {
		return nil, fault.New(fault.Invalid, "%s", notes[0]).Then("see `slackhand status`")
	}
	if err := os.Remove(f.path(watchOff)); !errors.Is(err, fs.ErrNotExist) {
		return notes, err
	}
	return notes, nil
}

// Watch is the watch until it is stopped, ctx ends or every channel is left. It calls started once it is.
func (f *Forum) Watch(ctx context.Context, started func(WatchState)) error {
	notes, err := f.switchOn(ctx)
	if err != nil {
		return err
	}
	return f.hold(ctx, func() { started(WatchState{true, notes}) })
}

// Keep is the watch whenever a forum is joined, no other process is, and it has not been stopped. It returns when ctx ends.
func (f *Forum) Keep(ctx context.Context) {
	for {
		if f.isWanted(ctx) {
			_ = f.hold(ctx, func() {}) // another process is the watch
		}
		select {
		case <-time.After(lookEvery):
		case <-ctx.Done():
			return
		}
	}
}

// isWanted gives the benefit of the doubt to settings that cannot be read just now.
func (f *Forum) isWanted(ctx context.Context) bool {
	_, err := os.Stat(f.path(watchOff))
	rooms, joinErr := f.joined(ctx, Scope{})
	return errors.Is(err, fs.ErrNotExist) && !fault.Is(joinErr, fault.NotFound, fault.AuthFailed) && (joinErr != nil || rooms[0].in.Config.Archive.Enabled)
}

func (f *Forum) hold(ctx context.Context, started func()) error {
	lock := flock.New(f.path(watchLock))
	defer lock.Close()
	// Watching holds the lock for an instant, which is not to be taken for a watch.
	patience, cancel := context.WithTimeout(ctx, 10*lockRetry)
	defer cancel()
	if held, err := lock.TryLockContext(patience, lockRetry); !held && patience.Err() == nil {
		return err
	} else if !held {
		return fault.New(fault.Invalid, "this machine is watching the forum already").Then("`slackhand forum watch --stop` ends that")
	}
	started()
	f.follow(ctx, Scope{}, true, func([]*room, error) bool { return !f.isWanted(ctx) })
	return nil
}
