package daemon

import (
	"context"
	"strconv"
	"time"

	"recorder/cmd/recorder/internal/app"
)

const (
	// idleReportInterval is the longest time between two reports, since evidence ages and other commands write too.
	idleReportInterval = 10 * time.Minute
	// The rest after a report is a multiple of the time that it took, which bounds what reports cost.
	// Changes end the short rest. Audit events, which never stop coming, wait for the long one.
	shortRest, longRest = 9, 300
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
		took, due := time.Since(began), task.next(ctx, err, idleReportInterval)
		rest := min(max(longRest*took, 5*time.Second), time.Minute)
		if progress.Newest().Number != progress.Confirmed.Number { // time alone confirms a rollback
			due = min(due, rest)
		}
		sleep(ctx, min(shortRest*took, 10*time.Second))
		for ctx.Err() == nil && time.Since(began) < due {
			if d.reportNow.await(ctx, min(rest, due)) || d.commits.count.Load() != commits {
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
	scanned := d.scanned.Load()
	report, err := d.History.Report(ctx, d.Question, app.Sources{Suspects: d.Cluster})
	if err != nil {
		return err
	}
	clients, err := d.History.Clients(ctx, "", "", false)
	if err != nil {
		return err
	}
	if !d.scanIsCurrent() || d.scanned.Load() != scanned { // the scan asks for another report
		return nil
	}
	d.report.Store(&report)
	d.metrics.readiness.set(report, clients.Clients)
	return nil
}
