package daemon

import (
	"context"
	"time"
)

// signal wakes one task. Raises that it has not yet seen count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (s signal) clear() {
	select {
	case <-s:
	default:
	}
}

// await reports whether the signal came before the timeout and the end of ctx.
func (s signal) await(ctx context.Context, timeout time.Duration) bool {
	select {
	case <-s:
		return true
	case <-time.After(timeout):
	case <-ctx.Done():
	}
	return false
}

// sleep reports whether ctx is still alive afterwards.
func sleep(ctx context.Context, duration time.Duration) bool {
	signal(nil).await(ctx, duration)
	return ctx.Err() == nil
}
