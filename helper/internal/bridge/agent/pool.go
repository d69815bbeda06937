package agent

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// Pool bounds the number of agent processes. Between turns it keeps a session
// running until its time is up or another one needs the room.
type Pool struct {
	idleTimeout time.Duration
	turns       chan struct{} // one entry for each turn under way

	mutex    sync.Mutex
	idle     []*parked // the longest idle first
	expiring sync.WaitGroup
}

type parked struct {
	key     string
	session *Session
	timer   *time.Timer
}

// NewPool starts nothing yet.
func NewPool(size int, idleTimeout time.Duration) *Pool {
	return &Pool{idleTimeout: idleTimeout, turns: make(chan struct{}, size)}
}

// Use waits its turn, and calls work with the session that key last had, or with one started from spec.
// After a failure the session's process is ended, and after a crash another is started.
func (p *Pool) Use(ctx context.Context, key string, spec func() (Spec, error), admitted func(), work func(*Session) error) (err error) {
	select {
	case p.turns <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	admitted()
	session, surplus := p.take(key)
	if surplus != nil {
		surplus.close()
	}
	if session == nil {
		session, err = launch(ctx, spec)
	}
	if err == nil {
		if err = work(session); err != nil {
			session.close()
			session = nil
		}
		if crash, crashed := errors.AsType[*Crash](err); crashed {
			session, _ = launch(ctx, spec) // the next turn tries again, and says why it fails
			crash.Restarted = session != nil
		}
	}

	p.mutex.Lock()
	defer p.mutex.Unlock()
	<-p.turns
	if session != nil {
		entry := &parked{key: key, session: session}
		entry.timer = time.AfterFunc(p.idleTimeout, func() { p.expire(entry) })
		p.idle = append(p.idle, entry)
	}
	return err
}

func launch(ctx context.Context, describe func() (Spec, error)) (*Session, error) {
	spec, err := describe()
	if err != nil {
		return nil, err
	}
	session, err := start(ctx, spec)
	if _, crashed := errors.AsType[*Crash](err); crashed && spec.Session != "" { // the stored session may be the cause
		spec.Session = ""
		return start(ctx, spec)
	}
	return session, err
}

// take returns key's session if that still runs, or else the one that must make room, if any.
func (p *Pool) take(key string) (session, surplus *Session) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	at := slices.IndexFunc(p.idle, func(entry *parked) bool { return entry.key == key })
	switch {
	case at >= 0 && p.idle[at].session.alive():
		return p.remove(at), nil
	case at >= 0:
		return nil, p.remove(at)
	case len(p.turns)+len(p.idle) > cap(p.turns):
		return nil, p.remove(0)
	}
	return nil, nil
}

func (p *Pool) remove(at int) *Session {
	entry := p.idle[at]
	entry.timer.Stop()
	p.idle = slices.Delete(p.idle, at, at+1)
	return entry.session
}

func (p *Pool) expire(entry *parked) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if at := slices.Index(p.idle, entry); at >= 0 {
		p.expiring.Go(p.remove(at).close)
	}
}

// Close ends the idle sessions. No call of Use may be under way.
func (p *Pool) Close() {
	p.mutex.Lock()
	for len(p.idle) > 0 {
		p.expiring.Go(p.remove(0).close)
	}
	p.mutex.Unlock()
	p.expiring.Wait()
}
