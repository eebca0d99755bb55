package daemon

import (
	"context"
	"time"
)

const (
	// samplePause is the time between two samples, for each API server.
	samplePause = time.Minute
	// scrapePause is the time between two readings of a Prometheus.
	scrapePause = 10 * time.Minute
)

// keepSampling dates the calls that the API servers count. A scan takes a sample too, so the first is left to it.
func (d *daemon) keepSampling(ctx context.Context) {
	task := d.task(taskSample, scrapePause)
	for pause := samplePause; sleep(ctx, pause); {
		if surface := d.surface.Load(); surface != nil {
			servers, err := d.History.Sample(ctx, d.Cluster, *surface)
			pause = max(task.next(ctx, err, 0), time.Duration(max(servers, 1))*samplePause)
		}
	}
}

// keepScraping reads a Prometheus's whole window once, and then what is new.
func (d *daemon) keepScraping(ctx context.Context) {
	task := d.task(taskPrometheus, scrapePause)
	for pause, onlyNew := time.Duration(0), false; sleep(ctx, pause); {
		_, err := d.History.Scrape(ctx, d.Prometheus, onlyNew)
		pause = task.next(ctx, err, scrapePause)
		if err == nil {
			onlyNew = true
			d.reportNow.raise()
		}
	}
}
