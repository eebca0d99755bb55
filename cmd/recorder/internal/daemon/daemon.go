package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"recorder/cmd/recorder/internal/app"
	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/store"
)

// grace bounds each step of a shutdown.
const grace = 5 * time.Second

type daemon struct {
	Config
	metrics *metrics
	commits *committer
	// abort ends the run with an error that no retry can mend.
	abort context.CancelCauseFunc

	// started is set once the history holds an observation and every task runs.
	started atomic.Bool
	// unwritable counts the tasks that wait for the history to take their writes.
	unwritable atomic.Int32
	// surface is what the last look saw, and nil if it failed.
	surface atomic.Pointer[snapshot.Surface]
	// report is the newest, and nil before the first.
	report atomic.Pointer[app.Report]

	observeNow, scanNow, reportNow, notifyNow signal
}

func newDaemon(config Config, abort context.CancelCauseFunc) *daemon {
	d := &daemon{
		Config: config, abort: abort,
		observeNow: newSignal(), scanNow: newSignal(), reportNow: newSignal(), notifyNow: newSignal(),
	}
	d.metrics = newMetrics(d)
	d.commits = newCommitter(d)
	return d
}

// fatal is the cause of a run that was aborted.
type fatal struct{ error }

// Run records until ctx ends, and then commits what it has read.
func Run(ctx context.Context, config Config) error {
	if err := config.validate(); err != nil {
		return err
	}
	release, err := store.ClaimDaemon(config.History.Path)
	if err != nil {
		return err
	}
	defer release()
	start, err := config.History.Progress(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	d := newDaemon(config, abort)

	var webhook net.Listener
	var handler *auditWebhook
	if d.Webhook.Listen != "" {
		if handler, err = newAuditWebhook(d); err != nil {
			return err
		}
		if webhook, err = handler.listen(); err != nil {
			return fmt.Errorf("%w; choose another --audit-webhook-listen", err)
		}
		defer webhook.Close()
	}
	site, err := net.Listen("tcp", d.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another --listen", err)
	}
	d.Log.Info().Str("history", d.History.Path).Str("url", "http://"+site.Addr().String()).Msg("recording")

	var tasks sync.WaitGroup
	tasks.Go(func() { d.serve(ctx, site, d.routes()) })
	// The first look comes before any write, since it may show that the history is another cluster's.
	observer := d.newObserver(start)
	if observer.observe(ctx); ctx.Err() == nil {
		tasks.Go(func() { observer.run(ctx) })
		d.startTasks(ctx, &tasks, start)
		if webhook != nil {
			d.Log.Info().Str("url", "https://"+webhook.Addr().String()).Msg("taking audit events")
			tasks.Go(func() { d.serve(ctx, webhook, handler) })
		}
	}
	err = d.commits.runUntil(tasks.Wait)
	if cause, aborted := errors.AsType[fatal](context.Cause(ctx)); aborted {
		return cause.error
	}
	d.Log.Err(err).Msg("stopped")
	return err
}

func (d *daemon) startTasks(ctx context.Context, tasks *sync.WaitGroup, start app.Progress) {
	tasks.Go(func() { d.watch(ctx, cluster.CRDs) })
	tasks.Go(func() { d.watch(ctx, cluster.APIServices) })
	tasks.Go(func() { d.keepReporting(ctx, start.Confirmed.Number) })
	if d.ScanInterval > 0 {
		tasks.Go(func() { d.keepScanning(ctx) })
	}
	if d.Retention > 0 {
		tasks.Go(func() { d.keepPruning(ctx) })
	}
	if d.Notify.URL != "" {
		tasks.Go(func() { d.keepNotifying(ctx, start.Confirmed.Number) })
	}
	paths := slices.DeleteFunc(slices.Clone(d.AuditLogs), func(path string) bool { return path == stdinPath })
	if len(paths) > 0 {
		tasks.Go(func() { d.newFollower(paths, start.Logged).run(ctx) })
	}
	if len(paths) < len(d.AuditLogs) {
		go d.readStdin(ctx) // a read from a pipe cannot be interrupted, only left behind
	}
}

func (d *daemon) keepPruning(ctx context.Context) {
	task := d.task(taskPrune, time.Minute)
	for pause := time.Duration(0); sleep(ctx, pause); {
		pause = task.next(ctx, d.prune(ctx), 24*time.Hour)
	}
}

func (d *daemon) prune(ctx context.Context) error {
	pruned, err := store.Prune(ctx, d.History.Path, store.PruneOptions{Before: d.History.Now().Add(-d.Retention), CallsOnly: true})
	if pruned.CallDays > 0 {
		d.Log.Info().Int("days", pruned.CallDays).Msg("dropped calls past the retention")
	}
	if errors.Is(err, store.ErrNoHistory) {
		return nil
	}
	return err
}
