//go:build e2e

package e2e

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/util/cert"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/controlplane"
	"recorder/snapshot"
	"recorder/snapshot/usage/audit/audittest"
	"recorder/store"
)

// runningDaemon is `recorder run` on ports of its own choice.
type runningDaemon struct {
	*cli
	cmd     *exec.Cmd
	logPath string
	url     string
}

// launchDaemon returns once the daemon listens. stdin may be nil.
func (c *cli) launchDaemon(stdin io.Reader, args ...string) *runningDaemon {
	c.t.Helper()
	log := must(os.CreateTemp(c.dir, "daemon-*.log"))(c.t)
	defer log.Close()
	d := &runningDaemon{cli: c, logPath: log.Name()}
	d.cmd = c.command(append([]string{"run", "--listen=127.0.0.1:0", "--log-format=json"}, args...)...)
	d.cmd.Stdin, d.cmd.Stderr = stdin, log
	controlplane.Check(c.t, d.cmd.Start())
	c.t.Cleanup(func() {
		d.kill()
		if c.t.Failed() {
			c.t.Log(d.log())
		}
	})
	d.url = d.loggedURL("recording")
	return d
}

// startDaemon returns once the daemon is ready.
func (c *cli) startDaemon(args ...string) *runningDaemon {
	c.t.Helper()
	d := c.launchDaemon(nil, args...)
	d.untilStatus("/readyz", http.StatusOK)
	return d
}

func (d *runningDaemon) kill() {
	_ = d.cmd.Process.Kill() // it may have ended
	_ = d.cmd.Wait()
}

func (d *runningDaemon) stop() {
	d.t.Helper()
	controlplane.Check(d.t, d.cmd.Process.Signal(syscall.SIGTERM))
	if err := d.cmd.Wait(); err != nil {
		d.t.Fatalf("after SIGTERM: %v", err)
	}
}

func (d *runningDaemon) log() string { return string(must(os.ReadFile(d.logPath))(d.t)) }

func (d *runningDaemon) loggedURL(message string) string {
	d.t.Helper()
	var entry struct{ Message, URL string }
	d.until("the log line "+message, func() bool {
		return slices.ContainsFunc(strings.Split(d.log(), "\n"), func(line string) bool {
			return json.Unmarshal([]byte(line), &entry) == nil && entry.Message == message
		})
	})
	return entry.URL
}

func (d *runningDaemon) until(what string, holds func() bool) {
	d.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (d *runningDaemon) get(path string) (int, string) {
	d.t.Helper()
	response, err := http.Get(d.url + path)
	controlplane.Check(d.t, err)
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body))(d.t))
}

func (d *runningDaemon) untilStatus(path string, want int) {
	d.t.Helper()
	d.until(path+" to answer "+strconv.Itoa(want), func() bool { got, _ := d.get(path); return got == want })
}

// metric sums the series that start so.
func (d *runningDaemon) metric(prefix string) (sum float64) {
	d.t.Helper()
	_, text := d.get("/metrics")
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); strings.HasPrefix(line, "recorder_"+prefix) {
			sum += must(strconv.ParseFloat(fields[len(fields)-1], 64))(d.t)
		}
	}
	return sum
}

func (d *runningDaemon) untilMetric(prefix string, least float64) {
	d.t.Helper()
	d.until(prefix, func() bool { return d.metric(prefix) >= least })
}

// untilLooks waits for further successful observations.
func (d *runningDaemon) untilLooks(n float64) {
	d.t.Helper()
	d.untilMetric("observations_total", d.metric("observations_total")+n)
}

func (d *runningDaemon) changes() []string {
	return outline(decode[app.Changes](d.cli, 0, "log").Changes)
}

func (d *runningDaemon) untilChange(line string) {
	d.t.Helper()
	d.until(line, func() bool { return slices.Contains(d.changes(), line) })
}

func (d *runningDaemon) timeline() (timeline snapshot.Timeline) {
	controlplane.Check(d.t, store.View(d.t.Context(), d.db, func(r *store.Reader) (err error) {
		timeline, err = r.Timeline()
		return err
	}))
	return timeline
}

// requestsOf counts an agent's calls in the history.
func (c *cli) requestsOf(agent string) (requests uint64) {
	for _, client := range decode[app.Clients](c, 0, "clients", "--all").Clients {
		if client.Agent == agent {
			requests += client.Requests
		}
	}
	return requests
}

// auditWebhook is the files of a daemon's audit webhook, and a client that trusts it.
type auditWebhook struct {
	certFile, token string
	flags           []string
	client          *http.Client
}

func newAuditWebhook(t testing.TB) auditWebhook {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	controlplane.Check(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	dir := t.TempDir()
	w := auditWebhook{certFile: filepath.Join(dir, "cert"), token: "webhook-secret", flags: []string{"--audit-webhook-listen=127.0.0.1:0"},
		client: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 64}}}
	for name, content := range map[string][]byte{"cert": certificate, "key": key, "token": []byte(w.token + "\n")} {
		controlplane.Check(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
		w.flags = append(w.flags, "--audit-webhook-"+name+"-file="+filepath.Join(dir, name))
	}
	return w
}

func (d *runningDaemon) webhookURL() string { return d.loggedURL("taking audit events") }

// post returns the status, or zero if there was no answer.
func (w auditWebhook) post(url string, body io.Reader) int {
	request, err := http.NewRequest(http.MethodPost, url, body)
	if err != nil {
		return 0
	}
	request.Header.Set("Authorization", "Bearer "+w.token)
	response, err := w.client.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

// webhookBatch is an EventList as full as an API server makes them, of calls from the last minute.
func webhookBatch(t testing.TB, seed uint64) []byte {
	const events = 400
	var list bytes.Buffer
	now := time.Now()
	all := slices.Collect(audittest.Events(seed, snapshot.Period{From: now.Add(-time.Minute), To: now.Add(-time.Second)}, events/2))
	controlplane.Check(t, audittest.Write(&list, audittest.EventList, slices.Values(all[:events])))
	return list.Bytes()
}

// sameClientsAsIngest compares what audit events left in the history with one ingest of some files.
func (c *cli) sameClientsAsIngest(paths ...string) {
	c.t.Helper()
	oneShot := newCLI(c.t, "")
	oneShot.run(0, append([]string{"ingest"}, paths...)...)
	rows := func(c *cli) (rows []string) {
		for _, u := range decode[app.Clients](c, 0, "clients", "--all").Clients {
			if u.Source == snapshot.SourceAudit {
				rows = append(rows, fmt.Sprint(u.Client, u.API, u.Verbs, u.Requests, u.Estimated, u.FirstSeen, u.LastSeen))
			}
		}
		return rows
	}
	want := rows(oneShot)
	if d := cmp.Diff(want, rows(c)); d != "" || len(want) == 0 {
		c.t.Errorf("of %d clients that ingest finds: %.3000s", len(want), d)
	}
}
