package daemon

import (
	"context"
	"net/http"
	"sync"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
)

// webhookWait is the longest that an API server holds an event before it first posts it.
const webhookWait = 30 * time.Second

// webhookFeed is the log that the posts make up. Where an API server has dropped events that
// were refused, it ends with a hole and a new log begins, so that nothing bridges the hole.
type webhookFeed struct {
	daemon *daemon

	mutex   sync.Mutex
	current *audit.Log
	// refusedSince is when posts began to fail for a reason that may pass.
	refusedSince time.Time
	// missed is time that the history does not know of yet.
	missed snapshot.Period
}

func newWebhookFeed(d *daemon) *webhookFeed { return &webhookFeed{daemon: d, current: &audit.Log{}} }

func (f *webhookFeed) answered(code int) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	now := f.daemon.History.Now().UTC()
	switch {
	case code == http.StatusRequestEntityTooLarge:
		f.missed = f.missed.Join(snapshot.Period{From: now.Add(-webhookWait - webhookRetries), To: now})
	case code == http.StatusServiceUnavailable && f.refusedSince.IsZero():
		f.refusedSince = now
	case code == http.StatusOK:
		f.refusedSince = time.Time{}
	}
}

// log returns the log that the next post belongs to.
func (f *webhookFeed) log(ctx context.Context) *audit.Log {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if now := f.daemon.History.Now().UTC(); !f.refusedSince.IsZero() && now.Sub(f.refusedSince) > webhookRetries {
		f.missed = f.missed.Join(snapshot.Period{From: f.refusedSince.Add(-webhookWait), To: now})
	}
	if !f.missed.IsZero() && f.daemon.noteMissed(ctx, f.missed) {
		f.current, f.missed = &audit.Log{}, snapshot.Period{}
	}
	return f.current
}
