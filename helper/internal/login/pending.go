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
	said   []string
	ended  time.Time
	result Result
	err    error
}

// staleAfter is when an outcome that nobody came back for no longer answers a new request.
const staleAfter = 10 * time.Minute

// Wait begins the flow's SignIn, unless one is under way or has an outcome to
// report, and waits for it until ctx ends. Then the result is Unfinished, with
// what the person has to do as its notes, and the sign-in goes on.
func (p *Pending) Wait(ctx context.Context, flow Flow) (Result, error) {
	p.mutex.Lock()
	if p.current == nil || !p.current.ended.IsZero() && time.Since(p.current.ended) > staleAfter {
		p.current = p.begin(flow)
	}
	current := p.current
	p.mutex.Unlock()

	select {
	case <-ctx.Done():
	case <-current.done:
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if current.ended.IsZero() {
		return Result{Unfinished: true, Notes: current.said}, nil
	}
	if p.current == current {
		p.current = nil
	}
	return current.result, current.err
}

func (p *Pending) begin(flow Flow) *attempt {
	begun := &attempt{done: make(chan struct{})}
	flow.Say = func(text string) {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		begun.said = append(begun.said, text)
	}
	go func() {
		defer close(begun.done)
		result, err := flow.SignIn(context.Background()) // free of the request's deadlines; login.timeout bounds it
		p.mutex.Lock()
		defer p.mutex.Unlock()
		begun.result, begun.err, begun.ended = result, err, time.Now()
	}()
	return begun
}
