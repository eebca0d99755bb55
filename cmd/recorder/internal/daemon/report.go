package daemon

import (
	"context"
	"strconv"
	"time"

	"recorder/cmd/recorder/internal/app"
)

const (
	// A report is made after reportInterval if audit events have arrived, and after
	// idleReportInterval in any case, since evidence ages and other commands write too.
	reportInterval     = time.Minute
	idleReportInterval = 10 * time.Minute
	// restFactor keeps reports to a tenth of the time, however often they are asked for.
	restFactor = 9
)

// keepReporting keeps the metrics that come from the history up to date. It counts the changes after a moment.
func (d *daemon) keepReporting(ctx context.Context, counted int) {
	task := d.task(taskReport, time.Minute)
	for ctx.Err() == nil {
		d.reportNow.clear()
		began, commits := time.Now(), d.commits.count.Load()
		progress, err := d.History.Progress(ctx)
		if err == nil && progress.Newest().Number > 0 {
			err = d.publish(ctx, progress, &counted)
		}
		due := task.next(ctx, err, idleReportInterval)
		if newest := progress.Newest(); newest.Number != progress.Confirmed.Number {
			// Time alone confirms a rollback.
			due = min(due, reportInterval, d.History.Settling)
		}
		deadline := time.Now().Add(due)
		sleep(ctx, restFactor*min(time.Since(began), time.Second))
		for time.Now().Before(deadline) && ctx.Err() == nil {
			if d.reportNow.await(ctx, min(reportInterval, time.Until(deadline))) || d.commits.count.Load() != commits {
				break
			}
		}
	}
}

func (d *daemon) publish(ctx context.Context, progress app.Progress, counted *int) error {
	defer d.notifyNow.raise()
	changes, err := d.History.ConfirmedAfter(ctx, *counted, progress)
	if err != nil {
		return err
	}
	*counted = progress.Confirmed.Number
	for _, change := range changes {
		d.metrics.changes.WithLabelValues(string(change.Type), strconv.FormatBool(change.Breaking)).Inc()
	}
	report, err := d.History.Report(ctx, d.Question, app.Sources{})
	if err != nil {
		return err
	}
	clients, err := d.History.Clients(ctx, "", "", false)
	if err != nil {
		return err
	}
	d.report.Store(&report)
	d.metrics.readiness.set(report, clients.Clients)
	return nil
}
