package daemon

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
	"recorder/snapshot/usage/audit/audittest"
	"recorder/store"
)

// runAudit starts a daemon's intake on the history of d, and stops it at once, which still reads the files to their end.
func runAudit(t *testing.T, d *daemon) error {
	t.Helper()
	start, err := d.History.Progress(t.Context())
	must(t, err)
	var failure error
	d = newDaemon(d.Config, start.Audit.Cluster, func(err error) { failure = err.(fatal).error }) //nolint:errorlint // it is never wrapped
	ctx, stop := context.WithCancel(t.Context())
	stop()
	var tasks sync.WaitGroup
	d.startAudit(ctx, &tasks, start.Audit)
	must(t, d.commits.runUntil(tasks.Wait))
	return failure
}

func ingest(t *testing.T, d *daemon, path string) error {
	t.Helper()
	inputs, err := audit.Find([]string{path}, nil)
	must(t, err)
	_, err = d.History.Ingest(t.Context(), inputs, audit.Options{Cluster: d.FromCluster})
	return err
}

func TestTheSameFolderThroughIngestAndRunGivesTheSameHistory(t *testing.T) {
	dir, now := t.TempDir(), time.Now().UTC()
	days := func(from, to int) snapshot.Period {
		return snapshot.Period{From: now.AddDate(0, 0, -from), To: now.AddDate(0, 0, -to)}
	}
	log := func(shape audittest.Shape, period snapshot.Period) []byte {
		return audittest.Text(t, shape, slices.Collect(audittest.Events(uint64(period.From.Day()), period, 400))...)
	}
	cut := audittest.Gzip(log(audittest.Plain, days(12, 11)))
	for name, text := range map[string][]byte{
		"audit.log":      append(log(audittest.Plain, days(1, 0)), `{"auditID":"half`...),
		"audit.log.1.gz": audittest.Gzip(log(audittest.Plain, days(2, 1))),
		"audit.log.9.gz": cut[:len(cut)/2],
		"export.json":    log(audittest.GKEArray, days(5, 4)),
		"sparse.json":    log(audittest.EventList, days(20, 14)),
		"notes.txt":      []byte("not\na\nlog\n"),
	} {
		audittest.Append(t, filepath.Join(dir, name), text)
		must(t, os.Chtimes(filepath.Join(dir, name), now.Add(-time.Hour), now.Add(-time.Hour)))
	}
	ingested, run := testDaemon(t), testDaemon(t)
	run.AuditLogs = []string{dir}
	must(t, ingest(t, ingested, dir))
	must(t, runAudit(t, run))

	want, got := storedTally(t, ingested), storedTally(t, run)
	if c := want.Coverage; want.Len() < 100 || len(c.Logged) < 3 || len(c.Reads) == 0 || len(c.Damaged) == 0 || c.Cluster == "" {
		t.Fatalf("the folder is too plain: %d rows, and %+v", want.Len(), c)
	}
	same(t, "coverage", want.Coverage, got.Coverage)
	if d := cmp.Diff(want.Rows(), got.Rows(), cmp.Exporter(func(reflect.Type) bool { return true })); d != "" {
		t.Errorf("rows (-ingest +run):\n%s", d)
	}
}

func TestTwoClustersNeverShareAHistory(t *testing.T) {
	folder := func(clusters ...string) string {
		dir := t.TempDir()
		for _, name := range clusters {
			event := audittest.ListBy(name+"-user", time.Now())
			event.Cluster = name
			audittest.Append(t, filepath.Join(dir, name+".json"), audittest.Text(t, audittest.GKELines, event))
		}
		return dir
	}
	ways := map[string]func(d *daemon, dir string) error{
		"ingest": func(d *daemon, dir string) error { return ingest(t, d, dir) },
		"run": func(d *daemon, dir string) error {
			d.AuditLogs = []string{dir}
			return runAudit(t, d)
		},
	}
	for firstName, first := range ways {
		for secondName, second := range ways {
			d := testDaemon(t)
			_, mixed := errors.AsType[*audit.MixedError](first(d, folder("prod", "staging")))
			same(t, firstName+" refuses a mixed folder", true, mixed)
			same(t, firstName+" keeps nothing of it", 0, storedTally(t, d).Len())

			d.FromCluster = "prod"
			must(t, first(d, folder("prod", "staging")))
			d.FromCluster = ""
			_, other := errors.AsType[*snapshot.OtherLogsError](second(d, folder("staging")))
			same(t, secondName+" after "+firstName+" refuses the other cluster", true, other)
			requests, _ := stored(t, d)
			same(t, "users", map[string]uint64{"prod-user": 1}, requests)
		}
	}
}

func TestTheHistoryRefusesASecondClusterThatComesMeanwhile(t *testing.T) {
	d := testDaemon(t)
	add := func(cluster string) error {
		return d.History.Update(t.Context(), func(w *store.Writer) error {
			return w.AddTally(&snapshot.Tally{Coverage: snapshot.AuditCoverage{Cluster: cluster}}, time.Now())
		})
	}
	must(t, add("prod"))
	same(t, "is fatal", true, isFatal(add("staging")))
}

func TestAShutdownReadsWhatWasJustCompressed(t *testing.T) {
	d, log := testDaemon(t), filepath.Join(t.TempDir(), "audit.log")
	audittest.Append(t, log+".1.gz", audittest.Gzip(callBy(t, audittest.Plain, "a", time.Now())))
	audittest.Append(t, log, callBy(t, audittest.Plain, "b", time.Now()))
	d.AuditLogs = []string{log}
	must(t, runAudit(t, d))
	requests, _ := stored(t, d)
	same(t, "requests", map[string]uint64{"a": 1, "b": 1}, requests)
}

// pushed is a daemon whose webhook and clock the test drives.
type pushed struct {
	*auditWebhook
	t   *testing.T
	now time.Time
}

func newPushed(t *testing.T) *pushed {
	p := &pushed{t: t, now: time.Date(2027, 1, 1, 6, 0, 0, 0, time.UTC)}
	d := testDaemon(t)
	d.History.Now, d.Webhook.Listen = func() time.Time { return p.now }, "on"
	p.start(d.Config)
	return p
}

func (p *pushed) start(config Config) {
	before, err := config.History.Progress(p.t.Context())
	must(p.t, err)
	d := newDaemon(config, "", func(err error) { p.t.Errorf("aborted: %v", err) })
	d.startAudit(p.t.Context(), nil, before.Audit)
	p.auditWebhook = &auditWebhook{daemon: d, feed: newWebhookFeed(d)}
}

// hum lets some time pass in which the API server posts every half minute.
func (p *pushed) hum(length time.Duration) {
	for end := p.now.Add(length); p.now.Before(end); p.now = p.now.Add(webhookWait) {
		var events []audittest.Event
		for _, resource := range []string{"pods", "nodes", "services"} {
			event := audittest.ListBy("a", p.now)
			event.API.Resource = resource
			events = append(events, event)
		}
		answer := make(chan int)
		go func() {
			code, _ := p.tally(p.t.Context(), bytes.NewReader(audittest.Text(p.t, audittest.EventList, events...)))
			answer <- code
		}()
		<-p.commits.now
		must(p.t, p.commits.flush(p.t.Context()))
		code := <-answer
		same(p.t, "answer", http.StatusOK, code)
		p.feed.answered(code)
	}
}

func TestEventsThatTheWebhookLostLeaveAHole(t *testing.T) {
	stop := func(length time.Duration) func(*pushed) {
		return func(p *pushed) {
			p.now = p.now.Add(length)
			p.start(p.Config)
		}
	}
	refuse := func(code int, length time.Duration) func(*pushed) {
		return func(p *pushed) {
			p.feed.answered(code)
			p.now = p.now.Add(length)
		}
	}
	for name, test := range map[string]struct {
		happen func(*pushed)
		holes  int
	}{
		"a quiet five minutes":            {func(p *pushed) { p.now = p.now.Add(5 * time.Minute) }, 0},
		"a restart that retries outlast":  {stop(20 * time.Second), 0},
		"a stop of five minutes":          {stop(5 * time.Minute), 1},
		"a refusal that retries outlast":  {refuse(http.StatusServiceUnavailable, 20*time.Second), 0},
		"five minutes of refusals":        {refuse(http.StatusServiceUnavailable, 5*time.Minute), 1},
		"a list that is too large":        {refuse(http.StatusRequestEntityTooLarge, 0), 1},
		"a stranger with the wrong token": {refuse(http.StatusUnauthorized, 5*time.Minute), 0},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPushed(t)
			began := p.now
			p.hum(3 * time.Minute)
			test.happen(p)
			p.hum(time.Minute)
			_, coverage := stored(t, p.daemon)
			same(t, "holes", test.holes, len(coverage.Watched().Gaps()))

			log := filepath.Join(t.TempDir(), "audit.log")
			whole := slices.Collect(audittest.Hum(snapshot.Period{From: began, To: p.now}))
			audittest.Append(t, log, audittest.Text(t, audittest.Plain, whole...))
			must(t, ingest(t, p.daemon, log))
			_, coverage = stored(t, p.daemon)
			same(t, "holes after the API server's own log", 0, len(coverage.Watched().Gaps()))
		})
	}
}
