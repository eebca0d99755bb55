package daemon

import (
	"context"
	"errors"
	"time"

	"recorder/cmd/recorder/internal/advice"
	"recorder/cmd/recorder/internal/render"
	"recorder/store"
)

// taskName is a task in logs and metrics.
type taskName string

const (
	taskObserve    taskName = "observe"
	taskWatch      taskName = "watch"
	taskScan       taskName = "scan"
	taskAudit      taskName = "audit"
	taskCommit     taskName = "commit"
	taskReport     taskName = "report"
	taskNotify     taskName = "notify"
	taskSample     taskName = "sample"
	taskPrometheus taskName = "prometheus"
	taskPrune      taskName = "prune"
)

// task follows how the attempts of one goroutine go.
type task struct {
	daemon *daemon
	name   taskName
	// failure is that of the last attempt.
	failure error
	// pause doubles with each failure, up to longest.
	pause, longest time.Duration
}

func (d *daemon) task(name taskName, longestPause time.Duration) *task {
	return &task{daemon: d, name: name, longest: longestPause}
}

// next notes how an attempt went, and returns the time until the next: usual, or a growing pause after a failure.
func (t *task) next(ctx context.Context, err error, usual time.Duration) time.Duration {
	t.note(ctx, err)
	if err == nil {
		t.pause = 0
		return usual
	}
	t.pause = min(max(2*t.pause, t.longest/32), t.longest)
	return t.pause
}

// note counts a failure, and logs it unless it is the same as the last.
func (t *task) note(ctx context.Context, err error) {
	d := t.daemon
	if ctx.Err() != nil {
		return
	}
	if isFatal(err) {
		d.abort(fatal{err})
		return
	}
	d.unwritable.Add(oneIf(errors.Is(err, store.ErrUnwritable)) - oneIf(errors.Is(t.failure, store.ErrUnwritable)))
	if err != nil {
		d.metrics.failures.WithLabelValues(string(t.name)).Inc()
	}
	if err != nil && (t.failure == nil || t.failure.Error() != err.Error()) {
		d.Log.Warn().Str("task", string(t.name)).Str("error", render.Text(advice.On(err).Error())).Msg("failed, and will try again")
	} else if err == nil && t.failure != nil {
		d.Log.Info().Str("task", string(t.name)).Msg("works again")
	}
	t.failure = err
}

func oneIf(holds bool) int32 {
	if holds {
		return 1
	}
	return 0
}
