package bridge

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// editsPerMinute is what Slack allows an app of chat.update.
const editsPerMinute = 50

// budget shares Slack's limits among all threads. Progress gets only what
// is left when an edit has been set aside for every answer still to come.
type budget struct {
	second   time.Duration
	progress *rate.Limiter // spreads progress over the minute, and over threads in turn

	mutex sync.Mutex
	edits []time.Time // those of the last minute
	owed  int
	posts map[string]*rate.Limiter // by channel
}

func newBudget(second time.Duration) *budget {
	return &budget{second: second, progress: rate.NewLimiter(rate.Every(second*8/5), 8), posts: map[string]*rate.Limiter{}}
}

// owe sets an edit aside until the returned function is called.
func (b *budget) owe() (release func()) {
	add := func(count int) {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.owed += count
	}
	add(1)
	return sync.OnceFunc(func() { add(-1) })
}

// take spends an edit if there is one, and with spare only one that is not owed.
func (b *budget) take(spare bool) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	// The extra second is for calls that overtake each other on the way.
	b.edits = slices.DeleteFunc(b.edits, func(at time.Time) bool { return time.Since(at) > 61*b.second })
	if left := editsPerMinute - len(b.edits); left <= 0 || spare && left <= b.owed {
		return false
	}
	b.edits = append(b.edits, time.Now())
	return true
}

// spareEdit waits for progress's next turn, and reports whether that may be used.
func (b *budget) spareEdit(ctx context.Context) bool {
	return b.progress.Wait(ctx) == nil && b.take(true)
}

// finalEdit waits for an edit, unless ctx ends first.
func (b *budget) finalEdit(ctx context.Context) {
	defer b.owe()()
	for ctx.Err() == nil && !b.take(false) {
		sleep(ctx, b.second/4)
	}
}

// channel paces posts: one a second, after a short burst. Answers Wait, and so
// stand in line; a placeholder only asks Allow, which fails while anyone does.
func (b *budget) channel(id string) *rate.Limiter {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.posts[id] == nil {
		b.posts[id] = rate.NewLimiter(rate.Every(b.second), 3)
	}
	return b.posts[id]
}

// sleep reports whether ctx is still alive.
func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
