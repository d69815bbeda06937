package syncer

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/message"
)

const (
	heartbeat = 200 * time.Millisecond
	// afterGivingWay is when the background looks whether another sync has ended.
	afterGivingWay = 10 * time.Second
)

// keepReporting tells Progress how far the pass is, and returns the function that ends that.
func (p *pass) keepReporting() func() {
	if p.Progress == nil {
		return func() {}
	}
	report := func() {
		var now Progress
		p.tally(func() { now = p.progress; now.Silence = time.Since(p.answer) })
		p.Progress(now)
	}
	stop := every(heartbeat, report)
	return func() {
		stop()
		report()
	}
}

// every runs work at intervals until the returned function is called.
func every(interval time.Duration, work func()) (stop func()) {
	var worker sync.WaitGroup
	done := make(chan struct{})
	worker.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(interval):
				work()
			}
		}
	})
	return func() {
		close(done)
		worker.Wait()
	}
}

// finish records how far the pass came, however it ended.
func (p *pass) finish(ctx context.Context, stop error) (Result, error) {
	if ctx.Err() != nil {
		stop = errInterrupted
	}
	ctx = context.WithoutCancel(ctx)
	checked, err := remembered[map[string]message.TS](ctx, p.Team, checkedCache)
	if checked == nil {
		checked = map[string]message.TS{}
	}
	for _, j := range p.jobs {
		checked[j.ID] = j.Checked
		err = cmp.Or(err, j.save(ctx))
	}
	if err == nil {
		err = remember(ctx, p.Team, checkedCache, checked)
	}
	result, err := p.outcome(ctx, cmp.Or(err, stop))
	if err != nil {
		p.last.Failed, p.last.Error = p.Now(), err.Error()
	} else if p.jobs != nil {
		p.last.Finished, p.last.Error = p.Now(), ""
	}
	return result, cmp.Or(err, remember(ctx, p.Team, lastCache, p.last))
}

// ledger returns the states as the pass leaves them, and keeps their summary for Coverage.
func (p *pass) ledger(ctx context.Context) (ledger, error) {
	if p.jobs == nil {
		return loadLedger(ctx, p.Team)
	}
	l := ledger{listed: true, states: make(map[string]state, len(p.jobs))}
	var lost int64 // when the pass began
	for _, j := range p.jobs {
		l.conversations = append(l.conversations, j.Conversation)
		l.states[j.ID] = j.state
		lost = j.Lost
	}
	span, err := l.span(ctx, p.Team)
	if err != nil {
		return l, err
	}
	return l, remember(ctx, p.Team, coverageCache, summary{Span: span, Exclude: p.Config.Exclude, Lost: lost, Known: true})
}

var errInterrupted = errors.New("it was interrupted")

// outcome sums the pass up. To be stopped is an error only if going on would not help.
func (p *pass) outcome(ctx context.Context, stop error) (Result, error) {
	result := Result{Workspace: p.Account.Name, Changes: p.progress.Changes}
	l, err := p.ledger(ctx)
	result.Conversations = len(l.conversations)
	result.Left, result.Skipped = l.backlog(ctx, p.Team)
	for _, j := range p.jobs {
		if !j.behind() && j.readable() && j.stale() {
			result.Left++
		}
	}
	switch {
	case stop == nil:
	case errors.Is(stop, errBusy), errors.Is(stop, errInterrupted):
		result.Stopped = stop.Error()
		result.retryAfter = afterGivingWay
	case p.jobs != nil && fault.Is(stop, fault.RateLimited):
		result.Stopped = "more calls had to wait for the rate limit"
		result.retryAfter = fault.From(stop).RetryAfter
	case p.jobs != nil && errors.Is(stop, context.DeadlineExceeded) && p.outOfTime():
		result.Stopped = "its time ran out"
	default:
		return result, fault.From(stop)
	}
	return result, err
}
