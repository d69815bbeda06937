package syncer

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

const (
	parallelJobs = 4
	// firstSteps is what each new conversation gets before any gets more.
	firstSteps = 10
	allSteps   = math.MaxInt
)

// pass is one sync of one workspace.
type pass struct {
	*team.Team
	Options
	deadline time.Time
	began    message.TS
	last     lastSync
	jobs     []*job // nil until Slack has answered

	mutex    sync.Mutex
	progress Progress
	answer   time.Time // when Slack last answered
	calls    int
	booked   int // calls for sweeps where a look would do
	failures int
	stop     error
	authors  map[string]int
}

func newPass(t *team.Team, options Options) *pass {
	return &pass{Team: t, Options: options, progress: Progress{Workspace: t.Account.Name}, answer: time.Now(), authors: map[string]int{}}
}

// run does the most urgent work first, so that whenever it is stopped the archive is as fresh as it could be.
func (p *pass) run(ctx context.Context) error {
	if err := p.plan(ctx); err != nil {
		return err
	}
	if p.answered != nil {
		p.answered()
	}
	healthy := p.queue()
	p.each(ctx, healthy, (*job).catchUp)
	hints := p.wantsHints()
	slices.SortStableFunc(healthy, func(a, b *job) int { return cmp.Or(first(a.Owed, b.Owed), cmp.Compare(b.activity(), a.activity())) })
	// A hint can spare a sweep, but would repeat what a first sweep is about to read.
	if hints && !slices.ContainsFunc(healthy, (*job).isNew) {
		p.followHints(ctx)
		hints = false
	}
	p.each(ctx, healthy, (*job).settle)
	if hints {
		p.followHints(ctx)
	}
	p.rotate(ctx, healthy)
	p.each(ctx, p.jobs, (*job).retry)
	if p.retries(problem{Lasting: true}) {
		p.last.Retried = p.began
	}
	p.learnAuthors(ctx)
	return p.stopped()
}

// plan asks what has changed, and makes a job of each conversation.
func (p *pass) plan(ctx context.Context) (err error) {
	p.began = message.At(p.Now())
	if p.last, err = remembered[lastSync](ctx, p.Team, lastCache); err != nil {
		return err
	}
	markers, err := ReadMarkers(p.paced(ctx), p.Team)
	if err != nil {
		return err
	}
	members, err := p.renewRoster(ctx, markers)
	if err != nil {
		return err
	}
	conversations, err := members.permitted(p.paced(ctx), p.Team)
	if err != nil {
		return err
	}
	states, err := loadStates(ctx, p.Team, members.Joined)
	if err != nil {
		return err
	}
	p.jobs = make([]*job, 0, len(conversations))
	for _, conversation := range conversations {
		seen, marked := markers[conversation.ID]
		// Archived channels and closed DMs have no markers until something happens in them.
		if markers == nil || !marked && !conversation.Archived && !conversation.Kind.IsDirect() {
			seen = Markers{Partial: true}
		}
		p.jobs = append(p.jobs, newJob(p, conversation, states[conversation.ID], seen))
	}
	p.tally(func() { p.progress.Total, p.answer = len(p.jobs), time.Now() })
	// What was covered before says nothing of a conversation that has been joined since.
	if slices.ContainsFunc(p.jobs, func(j *job) bool { return j.isNew() && !j.skipped }) {
		return remember(ctx, p.Team, coverageCache, summary{Exclude: p.Config.Exclude, Known: true})
	}
	return nil
}

// queue puts the conversations that have waited longest first, and of those the
// most active. It leaves out skipped ones, so that they hold up no others.
func (p *pass) queue() []*job {
	healthy := slices.DeleteFunc(slices.Clone(p.jobs), func(j *job) bool { return j.skipped })
	slices.SortFunc(healthy, func(a, b *job) int {
		return cmp.Or(first(b.isNew(), a.isNew()), cmp.Compare(a.Checked, b.Checked), cmp.Compare(b.activity(), a.activity()))
	})
	return healthy
}

// retries spares the background asking every few minutes for what Slack refuses.
func (p *pass) retries(failure problem) bool {
	return !p.background || !failure.Lasting || p.last.Retried < before(p.began, time.Hour)
}

// first orders true before false.
func first(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (p *pass) each(ctx context.Context, jobs []*job, work func(*job, context.Context) error) {
	var group errgroup.Group
	group.SetLimit(parallelJobs)
	for _, j := range jobs {
		if p.stopped() != nil {
			break
		}
		group.Go(func() error {
			j.conclude(ctx, work(j, ctx))
			return nil
		})
	}
	_ = group.Wait()
}

// rotate spends a minute's calls on the sweeps that are only routine, the most overdue first.
func (p *pass) rotate(ctx context.Context, jobs []*job) {
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return !j.routineDue() })
	slices.SortFunc(jobs, func(a, b *job) int {
		return cmp.Or(first(a.Sweep != nil, b.Sweep != nil), first(a.Flagged, b.Flagged), cmp.Compare(a.Swept, b.Swept))
	})
	limit := p.calls + p.Config.Slack.CallsPerMinute
	for _, j := range jobs {
		if p.calls >= limit || p.stopped() != nil {
			return
		}
		if j.Sweep == nil {
			j.beginSweep()
			j.Sweep.Routine = true
		}
		j.conclude(ctx, j.continueSweep(ctx, limit-p.calls))
	}
}
