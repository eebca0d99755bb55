package daemon

import (
	"context"
	"time"

	"recorder/snapshot"
)

const (
	// scanCalm and notifyCalm are how long the surface must stay the same before a scan and a
	// notification. An operator's upgrade changes one CRD after another, and is one piece of news.
	scanCalm, notifyCalm = 2 * time.Second, 10 * time.Second
	// No task waits for ever on a cluster that keeps changing, and no reader on a slow scan.
	longestScanWait, longestNotifyWait, longestReaderWait = 30 * time.Second, 2 * time.Minute, 20 * time.Second
)

// calmFor reports whether the surface has stayed the same for so long.
func (d *daemon) calmFor(length time.Duration) bool {
	changed := d.changed.Load()
	return changed == nil || time.Since(*changed) >= length
}

// scanIsCurrent is false while a scan is due that may clear a blocker: objects are often
// moved just before their version goes, and the last scan still shows them at it.
func (d *daemon) scanIsCurrent() bool {
	now, scanned := d.surface.Load(), d.scanned.Load()
	if d.ScanInterval == 0 || now == nil { // no scan is coming
		return true
	}
	return scanned != nil && !losesVersion(*scanned, *now)
}

func losesVersion(from, to snapshot.Surface) bool {
	for id, resource := range from.Resources {
		for _, version := range resource.Served() {
			if !to.Serves(snapshot.API{Group: id.Group, Version: version, Resource: id.Name}) {
				return true
			}
		}
	}
	return false
}

// waitFor returns when something holds, or the time is up, or ctx ends.
func waitFor(ctx context.Context, longest time.Duration, holds func() bool) {
	for end := time.Now().Add(longest); !holds() && time.Now().Before(end); {
		if !sleep(ctx, 100*time.Millisecond) {
			return
		}
	}
}
