package daemon

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff"
	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/store"
)

// keepNotifying posts what the history holds beyond its delivery cursor, and moves the cursor
// only afterwards. A history that has none is announced from the given moment on.
func (d *daemon) keepNotifying(ctx context.Context, start int) {
	task := d.task(taskNotify, time.Minute)
	for pause := time.Duration(0); sleep(ctx, pause); {
		pause = task.next(ctx, d.notify(ctx, start), 0)
		if pause == 0 {
			d.notifyNow.await(ctx, idleReportInterval)
		}
		waitFor(ctx, longestNotifyWait, func() bool { return d.calmFor(notifyCalm) && d.scanIsCurrent() })
	}
}

func (d *daemon) notify(ctx context.Context, start int) error {
	progress, err := d.History.Progress(ctx)
	if err != nil || progress.Confirmed.Number == 0 {
		return err
	}
	save := func(cursor store.Notified) error {
		return d.History.Update(ctx, func(w *store.Writer) error { return w.SetNotified(cursor) })
	}
	delivered := progress.Notified
	if delivered.Through == 0 {
		// Saved before any post, or a restart would start afresh from what has not been delivered.
		delivered.Through = max(start, progress.Moments[0].Number)
		if err := save(delivered); err != nil {
			return err
		}
	}
	news := news{Document: app.NewDocument(), Cluster: d.History.Name, Release: progress.Confirmed.Release.String()}
	news.Changes, err = d.History.ConfirmedAfter(ctx, delivered.Through, progress)
	if err != nil {
		return err
	}
	next := store.Notified{Through: max(delivered.Through, progress.Confirmed.Number), Blockers: delivered.Blockers}
	report := d.report.Load()
	if report == nil { // the first one raises the signal
		return nil
	}
	news.Cluster = report.Cluster
	// A report on a flip of an upgrade has the blockers of a release that the cluster has left.
	if report.Release == news.Release {
		news.Target = report.Target
		news.Blockers, next.Blockers = newBlockers(report.Findings, delivered.Blockers)
	}
	for _, message := range news.messages(d.Notify.Slack) {
		if err := d.post(ctx, message); err != nil {
			return err
		}
		d.metrics.notifications.Inc()
	}
	if next.Through == delivered.Through && slices.Equal(next.Blockers, delivered.Blockers) {
		return nil
	}
	return save(next)
}

// newBlockers returns those not announced yet, and the sorted ids of all. One that goes and comes back is new again.
func newBlockers(findings []readiness.Finding, announced []string) (fresh []readiness.Finding, ids []string) {
	for _, finding := range findings {
		if finding.Severity == readiness.Blocker {
			ids = append(ids, finding.ID)
			if _, known := slices.BinarySearch(announced, finding.ID); !known {
				fresh = append(fresh, finding)
			}
		}
	}
	slices.Sort(ids)
	return fresh, ids
}

// news is the document of a JSON notification.
type news struct {
	app.Document
	Cluster string `json:"cluster"`
	Release string `json:"release"`
	// Target is the release that the blockers block.
	Target   string              `json:"target"`
	Changes  []diff.Change       `json:"changes"`
	Blockers []readiness.Finding `json:"blockers"`
}

// mostItems keeps a notification within the size that receivers take.
const mostItems = 100

// messages returns the bodies to post, which are none if there is no news.
func (n news) messages(slack bool) (messages []any) {
	if slack && len(n.Changes)+len(n.Blockers) > 0 {
		return []any{slackMessageOf(n)}
	}
	for len(n.Changes)+len(n.Blockers) > 0 {
		changes := min(len(n.Changes), mostItems)
		blockers := min(len(n.Blockers), mostItems-changes)
		part := n
		part.Changes, n.Changes = append([]diff.Change{}, n.Changes[:changes]...), n.Changes[changes:]
		part.Blockers, n.Blockers = append([]readiness.Finding{}, n.Blockers[:blockers]...), n.Blockers[blockers:]
		messages = append(messages, part)
	}
	return messages
}

// post returns errors that hold no part of the URL.
func (d *daemon) post(ctx context.Context, message any) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, d.Notify.URL, bytes.NewReader(body))
	if err != nil {
		return errors.New("the notify-url setting is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", snapshot.OwnUserAgent(d.Version))
	// A redirect turns the post into a get, whose success would pass for a delivery.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := http.Client{Timeout: 30 * time.Second, CheckRedirect: stay}
	response, err := client.Do(request)
	if err != nil {
		hide := strings.NewReplacer(request.URL.Host, "the receiver", request.URL.Hostname(), "the receiver")
		return fmt.Errorf("cannot post a notification: %s", hide.Replace(cmp.Or(errors.Unwrap(err), err).Error()))
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("a notification was answered with HTTP %d; check notify-url and --notify-format", response.StatusCode)
	}
	return nil
}
