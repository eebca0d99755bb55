package daemon

import (
	"context"
	"runtime/debug"
	"slices"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/usage"
)

// scanRest is the least time between two scans that come before their turn.
const scanRest = time.Minute

// keepScanning scans at the start, at each interval, after an upgrade or a new resource, and sooner if a part could not be read.
func (d *daemon) keepScanning(ctx context.Context) {
	task, retry := d.task(taskScan, scanRest), scanRest
	for ctx.Err() == nil {
		// A scan of a cluster that is down would only spoil the last one's coverage.
		surface := d.surface.Load()
		if surface == nil {
			sleep(ctx, time.Second)
			continue
		}
		d.scanNow.clear()
		coverage, err := d.History.Scan(ctx, d.Cluster, *surface, usage.Options{Skip: d.Question.Skip, Namespaces: d.Question.Policy.Namespaces})
		debug.FreeOSMemory() // a scan needs far more than the hour that follows it
		pause := task.next(ctx, err, d.ScanInterval)
		if err == nil {
			d.logScan(coverage)
			d.reportNow.raise()
		}
		if slices.ContainsFunc(coverage, func(c snapshot.Coverage) bool { return c.State == snapshot.Partial }) {
			pause, retry = min(pause, retry), min(2*retry, d.ScanInterval)
		} else {
			retry = scanRest
		}
		if rest := min(pause, scanRest); sleep(ctx, rest) {
			d.scanNow.await(ctx, pause-rest)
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
