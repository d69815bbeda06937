package slack

import (
	"context"
	"time"
)

type deadlineKey struct{}

// WaitUntil bounds every call made with the returned context: its waits, its
// retries and a request that hangs. The context itself lives on, so that the
// archive can still answer when Slack's time is up. The earliest bound wins.
func WaitUntil(ctx context.Context, deadline time.Time) context.Context {
	if earlier, ok := ctx.Value(deadlineKey{}).(time.Time); ok && earlier.Before(deadline) {
		return ctx
	}
	return context.WithValue(ctx, deadlineKey{}, deadline)
}

// Bounded makes a real deadline of WaitUntil's, for work that has to end with the calls.
func Bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Value(deadlineKey{}).(time.Time); ok {
		return context.WithDeadline(ctx, deadline)
	}
	return context.WithCancel(ctx)
}

// waitLimit is when a call that begins now stops waiting for its turn.
func waitLimit(ctx context.Context) time.Time {
	const forUser, forBackground, forAnswer = 35 * time.Second, 10 * time.Minute, 500 * time.Millisecond
	if deadline, ok := ctx.Deadline(); ok {
		return deadline.Add(-forAnswer)
	}
	if isBackground(ctx) {
		return time.Now().Add(forBackground)
	}
	return time.Now().Add(forUser)
}

func sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
