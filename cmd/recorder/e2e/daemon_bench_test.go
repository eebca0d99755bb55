//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"recorder/cmd/recorder/internal/controlplane"
)

// benchCluster is the kubeconfig in RECORDER_BENCH_KUBECONFIG, or that of a new and empty cluster.
func benchCluster(b *testing.B) string {
	if path := os.Getenv("RECORDER_BENCH_KUBECONFIG"); path != "" {
		return path
	}
	return controlplane.ForTest(b, "1.31").Kubeconfig(controlplane.Admin)
}

// memory is a figure of /proc/PID/status in MB, or zero where there is none.
func (d *runningDaemon) memory(field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", d.cmd.Process.Pid))
	found := regexp.MustCompile(field + `:\s+(\d+) kB`).FindSubmatch(status)
	if found == nil {
		return 0
	}
	return must(strconv.ParseFloat(string(found[1]), 64))(d.t) * 1024 / 1e6
}

// BenchmarkDaemonLatency times 100 CRD changes, each from before its request until `recorder log` has printed it.
func BenchmarkDaemonLatency(b *testing.B) {
	cluster := controlplane.ForTest(b, "1.31")
	daemon := newCLI(b, cluster.Kubeconfig(controlplane.Admin)).startDaemon()
	var took []time.Duration
	for b.Loop() {
		for range 100 {
			name := fmt.Sprintf("pots.g%d.example.com", len(took))
			began := time.Now()
			applyCRD(b, cluster.APIServer, name, "v1*")
			daemon.untilChange("resource-added " + name)
			took = append(took, time.Since(began))
		}
	}
	slices.Sort(took)
	b.ReportMetric(float64(took[len(took)/2].Milliseconds()), "median-ms")
	b.ReportMetric(float64(took[len(took)-1].Milliseconds()), "worst-ms")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkDaemonWebhook posts a million events in lists of 400, and checks that each was committed.
func BenchmarkDaemonWebhook(b *testing.B) {
	const lists, events, distinct = 2500, 400, 250
	kubeconfig, webhook := benchCluster(b), newAuditWebhook(b)
	var bodies [][]byte
	for seed := range uint64(distinct) {
		bodies = append(bodies, webhookBatch(b, seed))
	}
	for _, senders := range []int{1, 4, 16, 256} {
		b.Run(fmt.Sprint(senders, "-senders"), func(b *testing.B) {
			daemon := newCLI(b, kubeconfig).startDaemon(append(webhook.flags, "--scan-interval=0")...)
			url, cpu := daemon.webhookURL(), daemon.metric("process_cpu_seconds_total")
			for b.Loop() {
				var next atomic.Int64
				var posts sync.WaitGroup
				for range senders {
					posts.Go(func() {
						for i := next.Add(1); i <= lists; i = next.Add(1) {
							if code := webhook.post(url, bytes.NewReader(withFreshIDs(bodies[i%distinct], i))); code != http.StatusOK {
								b.Errorf("list %d got %d", i, code)
							}
						}
					})
				}
				posts.Wait()
			}
			sent := float64(b.N * lists * events)
			if committed := daemon.metric(`audit_events_total{intake="webhook"}`); committed != sent {
				b.Errorf("%v of %v events were committed", committed, sent)
			}
			b.ReportMetric(sent/b.Elapsed().Seconds(), "events/s")
			b.ReportMetric(sent/(daemon.metric("process_cpu_seconds_total")-cpu), "events/cpu-s")
			b.ReportMetric(daemon.memory("VmHWM"), "peak-MB")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// withFreshIDs makes the events of a list those of other requests, at far less cost than making a list.
func withFreshIDs(list []byte, n int64) []byte {
	return bytes.ReplaceAll(list, []byte(`"auditID":"`), fmt.Appendf(nil, `"auditID":"%d-`, n))
}

// BenchmarkDaemonIdle measures two minutes with the default settings, after the first scan.
func BenchmarkDaemonIdle(b *testing.B) {
	daemon := newCLI(b, benchCluster(b)).startDaemon()
	daemon.untilMetric(`source_age_seconds{source="objects"}`, 5)
	cpu := daemon.metric("process_cpu_seconds_total")
	for b.Loop() {
		time.Sleep(2 * time.Minute)
	}
	b.ReportMetric(100*(daemon.metric("process_cpu_seconds_total")-cpu)/b.Elapsed().Seconds(), "%-of-a-core")
	b.ReportMetric(daemon.memory("VmRSS"), "resident-MB")
	b.ReportMetric(daemon.memory("VmHWM"), "peak-MB")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkDaemonGrowth compares memory and the file before and after 10,000 unchanged observations.
func BenchmarkDaemonGrowth(b *testing.B) {
	const warmUp, looks = 200, 10_000
	daemon := newCLI(b, benchCluster(b)).startDaemon("--poll-interval=1ms", "--scan-interval=0")
	// after returns the mean of the resident memory over some looks, which evens out the collector's cycle.
	after := func(n float64) (resident float64) {
		samples := 0.0
		for end := daemon.metric("observations_total") + n; daemon.metric("observations_total") < end; samples++ {
			time.Sleep(250 * time.Millisecond)
			resident += daemon.memory("VmRSS")
		}
		return resident / samples
	}
	after(warmUp)
	first, size, cpu := after(warmUp), daemon.metric("history_bytes"), daemon.metric("process_cpu_seconds_total")
	for b.Loop() {
		after(looks)
	}
	b.ReportMetric(1000*(daemon.metric("process_cpu_seconds_total")-cpu)/float64(b.N*looks), "cpu-ms/look")
	b.ReportMetric(first, "first-MB")
	b.ReportMetric(after(warmUp), "last-MB")
	b.ReportMetric(daemon.metric("history_bytes")-size, "file-growth-B")
	b.ReportMetric(0, "ns/op")
	if changed := daemon.metric(`observations_total{result="changed"}`); changed != 1 {
		b.Errorf("the cluster changed %v times meanwhile", changed-1)
	}
}
