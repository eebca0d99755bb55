package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"recorder/cmd/recorder/internal/app"
	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage"
	"recorder/snapshot/usage/audit"
	"recorder/store"
)

// grace bounds each step of a shutdown.
const grace = 5 * time.Second

type daemon struct {
	Config
	metrics *metrics
	commits *committer
	intake  *audit.Intake
	// abort ends the run with an error that no retry can mend.
	abort context.CancelCauseFunc

	// started is set once the history holds an observation and every task runs.
	started atomic.Bool
	// unwritable counts the tasks that wait for the history to take their writes.
	unwritable atomic.Int32
	// surface is what the last look saw, and nil if it failed.
	surface atomic.Pointer[snapshot.Surface]
	// scanned is the surface as of the last scan, and changed is when the surface last changed.
	scanned atomic.Pointer[snapshot.Surface]
	changed atomic.Pointer[time.Time]
	// lookFailure is that of the last look, and nextScan is nil while a scan is due.
	lookFailure atomic.Pointer[error]
	nextScan    atomic.Pointer[time.Time]
	// report is the newest, and nil before the first.
	report atomic.Pointer[app.Report]

	observeNow, scanNow, reportNow, notifyNow signal
}

// newDaemon takes the cluster that the history's audit logs are from, if they name it.
func newDaemon(config Config, logsOf string, abort context.CancelCauseFunc) *daemon {
	d := &daemon{
		Config: config, abort: abort,
		intake:     audit.NewIntake(audit.Options{Cluster: config.FromCluster, Known: logsOf, Now: config.History.Now}),
		observeNow: newSignal(), scanNow: newSignal(), reportNow: newSignal(), notifyNow: newSignal(),
	}
	d.metrics = newMetrics(d)
	d.commits = newCommitter(d)
	return d
}

// fatal is the cause of a run that was aborted.
type fatal struct{ error }

// isFatal tells the errors after which more work could only make the history worse.
func isFatal(err error) bool {
	return errors.Is(err, store.ErrDamaged) || errors.Is(err, store.ErrOtherCluster) || isSecondCluster(err)
}

func isSecondCluster(err error) bool {
	_, mixed := errors.AsType[*audit.MixedError](err)
	_, other := errors.AsType[*snapshot.OtherLogsError](err)
	return mixed || other
}

// aborted returns the error that ended a run, if one did.
func aborted(ctx context.Context) error {
	cause, _ := errors.AsType[fatal](context.Cause(ctx))
	return cause.error
}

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
	d := newDaemon(config, start.Audit.Cluster, abort)

	var webhook net.Listener
	var handler *auditWebhook
	if d.Webhook.Listen != "" {
		handler, err = newAuditWebhook(d)
		if err != nil {
			return err
		}
		webhook, err = handler.listen()
		if err != nil {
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
	observer.observe(ctx)
	if ctx.Err() == nil {
		tasks.Go(func() { observer.run(ctx) })
		d.startTasks(ctx, &tasks, start)
		if webhook != nil {
			d.Log.Info().Str("url", "https://"+webhook.Addr().String()).Msg("taking audit events")
			tasks.Go(func() { d.serve(ctx, webhook, handler) })
		}
	}
	err = d.commits.runUntil(tasks.Wait)
	if cause := aborted(ctx); cause != nil {
		return cause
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
	if d.ScanInterval > 0 && !(usage.Options{Skip: d.Question.Skip}).Skips(snapshot.SourceCounters) {
		tasks.Go(func() { d.keepSampling(ctx) })
	}
	if d.Prometheus != nil {
		tasks.Go(func() { d.keepScraping(ctx) })
	}
	if d.Retention > 0 {
		tasks.Go(func() { d.keepPruning(ctx) })
	}
	if d.Notify.URL != "" {
		tasks.Go(func() { d.keepNotifying(ctx, start.Confirmed.Number) })
	}
	d.startAudit(ctx, tasks, start.Audit)
}

func (d *daemon) keepPruning(ctx context.Context) {
	task := d.task(taskPrune, time.Minute)
	for pause := time.Duration(0); sleep(ctx, pause); {
		pause = task.next(ctx, d.prune(ctx), 24*time.Hour)
	}
}

func (d *daemon) prune(ctx context.Context) error {
	pruned, err := store.Prune(ctx, d.History.Path, store.PruneOptions{
		Before: d.History.Now().Add(-d.Retention), KeepCallsSince: d.History.EvidenceSince(), CallsOnly: true,
	})
	if pruned.CallDays > 0 {
		d.Log.Info().Int("days", pruned.CallDays).Msg("dropped calls past the retention")
	}
	if errors.Is(err, store.ErrNoHistory) {
		return nil
	}
	return err
}
