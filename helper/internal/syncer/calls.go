package syncer

import (
	"cmp"
	"context"
	"errors"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slack"
)

const (
	// longestWait outlasts any rate limit that Slack is known to set.
	longestWait = 10 * time.Minute
	// failuresInARow mean that Slack is in trouble, and not one conversation.
	failuresInARow = 8
	// cheapSweep is the cost in calls up to which a change may be answered by a sweep at once.
	cheapSweep = 40
)

// headStart is how many calls a sync makes at the pace of a user's own, so
// that a small workspace is done at once.
func (p *pass) headStart() int {
	if p.background {
		return 0
	}
	return 2 * p.Config.Slack.CallsPerMinute
}

// affords books a sweep where a look would do, as long as that keeps nobody waiting.
func (p *pass) affords(cost int) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if cost > cheapSweep || p.booked+cost > p.headStart() {
		return false
	}
	p.booked += cost
	return true
}

// paced returns the context for one call.
func (p *pass) paced(ctx context.Context) context.Context {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.calls++; p.calls > p.headStart() {
		ctx = slack.Background(ctx)
	}
	return slack.WaitUntil(ctx, time.Now().Add(longestWait))
}

// messages fetches a page. An error that concerns more than that page stops the pass.
func (p *pass) messages(ctx context.Context, request slack.PageRequest) (page slack.Page, asked time.Time, err error) {
	if err := p.stopped(); err != nil {
		return page, asked, err
	}
	asked = p.Now()
	page, err = p.Slack.Messages(p.paced(ctx), request)
	return page, asked, p.judge(ctx, err)
}

// skip is a failure that concerns one conversation or thread.
type skip struct{ error }

func (s skip) Unwrap() error { return s.error }

func isSkip(err error) bool {
	_, ok := errors.AsType[skip](err)
	return ok
}

// judge wraps an error of Slack's as a skip where the pass can go on.
func (p *pass) judge(ctx context.Context, err error) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.answer = time.Now()
	switch {
	case err == nil:
		p.failures = 0
	case fault.Is(err, fault.NotFound, fault.Invalid):
		return skip{err}
	case slack.Unknown(err) && ctx.Err() == nil && !p.outOfTime():
		if p.failures++; p.failures < failuresInARow {
			return skip{err}
		}
	}
	return err
}

func (p *pass) outOfTime() bool { return !p.deadline.IsZero() && !time.Now().Before(p.deadline) }

func (p *pass) halt(err error) { p.tally(func() { p.stop = cmp.Or(p.stop, err) }) }

func (p *pass) stopped() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.stop
}

func (p *pass) tally(change func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	change()
}
