package login

import (
	"context"
	"sync"
	"time"
)

// Pending lets a sign-in outlive the request that began it. The zero value is ready.
type Pending struct {
	mutex   sync.Mutex
	current *attempt
}

type attempt struct {
	done   chan struct{}
	ended  time.Time
	result Result
	err    error
}

// staleAfter is when an outcome that nobody came back for no longer answers a new request.
const staleAfter = 10 * time.Minute

// Wait begins the sign-in, unless one is under way or has an outcome to report,
// and waits for it until ctx ends. If it is not finished then, it goes on.
func (p *Pending) Wait(ctx context.Context, signIn func(context.Context) (Result, error)) (result Result, finished bool, err error) {
	p.mutex.Lock()
	if p.current == nil || !p.current.ended.IsZero() && time.Since(p.current.ended) > staleAfter {
		p.current = p.begin(context.WithoutCancel(ctx), signIn)
	}
	current := p.current
	p.mutex.Unlock()

	select {
	case <-ctx.Done():
		return Result{}, false, nil
	case <-current.done:
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.current == current {
		p.current = nil
	}
	return current.result, true, current.err
}

func (p *Pending) begin(ctx context.Context, signIn func(context.Context) (Result, error)) *attempt {
	begun := &attempt{done: make(chan struct{})}
	go func() {
		defer close(begun.done)
		begun.result, begun.err = signIn(ctx)
		p.mutex.Lock()
		defer p.mutex.Unlock()
		begun.ended = time.Now()
	}()
	return begun
}
