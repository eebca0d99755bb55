package daemon

import (
	"context"
	"slices"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/usage"
)

const (
	// scanRest is the pause after a scan that failed or was partial.
	scanRest = time.Minute
	// earlyScanRest is a multiple of a scan's time, which bounds the load of scans that come before their turn.
	earlyScanRest = 3
)

// keepScanning scans at the start, at each interval, after a change to what is served, and sooner if a part could not be read.
func (d *daemon) keepScanning(ctx context.Context) {
	task, retry := d.task(taskScan, scanRest), scanRest
	options := usage.Options{Skip: d.Question.Skip, Namespaces: d.Question.Policy.Namespaces}
	for ctx.Err() == nil {
		d.scanNow.clear()
		d.nextScan.Store(nil)
		// A scan of a cluster that is down would only spoil the last one's coverage.
		surface := d.surface.Load()
		if surface == nil {
			sleep(ctx, time.Second)
			continue
		}
		began := time.Now()
		coverage, err := d.History.Scan(ctx, d.Cluster, *surface, options)
		took := time.Since(began)
		d.scanned.Store(surface)
		d.reportNow.raise()
		if err == nil {
			d.logScan(coverage)
		}

		pause := task.next(ctx, err, d.ScanInterval)
		if slices.ContainsFunc(coverage, func(c snapshot.Coverage) bool { return c.State == snapshot.Partial }) {
			pause, retry = min(pause, retry), min(2*retry, d.ScanInterval)
		} else {
			retry = scanRest
		}
		d.nextScan.Store(new(d.History.Now().Add(pause)))
		rest := min(pause, scanRest, earlyScanRest*took)
		if sleep(ctx, rest) && d.scanNow.await(ctx, pause-rest) {
			waitFor(ctx, longestScanWait, func() bool { return d.calmFor(scanCalm) })
		}
	}
}

func (d *daemon) logScan(coverage []snapshot.Coverage) {
	for _, source := range coverage {
		event := d.Log.Info
		if !source.Sufficient() {
			event = d.Log.Warn
		}
		event().Str("source", string(source.Source)).Str("state", string(source.State)).Str("detail", source.Detail).Msg("scanned")
	}
}
