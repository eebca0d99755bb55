//go:build e2e

package e2e

import (
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff"
	"recorder/snapshot"
)

// balancer is a load balancer on loopback, before API servers that the test chooses.
type balancer struct {
	url string

	mutex    sync.Mutex
	backends []*controlplane.APIServer
	random   *rand.Rand
	open     []net.Conn
}

// sendTo also ends the open connections, as taking a server out of a pool does.
func (b *balancer) sendTo(backends ...*controlplane.APIServer) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, connection := range b.open {
		connection.Close()
	}
	b.backends, b.open = backends, nil
}

func (b *balancer) pick() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return strings.TrimPrefix(b.backends[b.random.IntN(len(b.backends))].URL(), "https://")
}

// balanceConnections passes TLS through, so that each connection stays with one server.
func balanceConnections(t *testing.T, first *controlplane.APIServer) *balancer {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	b := &balancer{url: "https://" + listener.Addr().String(), backends: []*controlplane.APIServer{first},
		random: rand.New(rand.NewPCG(1, 2))}
	t.Cleanup(func() { listener.Close() })
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // either side may hang up
		to.Close()
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", b.pick())
			if err != nil {
				client.Close()
				continue
			}
			b.mutex.Lock()
			b.open = append(b.open, client)
			b.mutex.Unlock()
			go pipe(server, client)
			go pipe(client, server)
		}
	}()
	return b
}

// balanceRequests chooses a server for each request, so that one look can meet both.
func balanceRequests(t *testing.T, first *controlplane.APIServer) *balancer {
	b := &balancer{backends: []*controlplane.APIServer{first}, random: rand.New(rand.NewPCG(1, 2))}
	config := must(clientcmd.BuildConfigFromFlags("", first.Kubeconfig(controlplane.Admin)))(t)
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "https", Host: b.pick()}) },
		Transport: must(rest.TransportFor(config))(t), ErrorLog: log.New(io.Discard, "", 0),
	})
	t.Cleanup(proxy.Close)
	b.url = proxy.URL
	return b
}

// holdsOneUpgrade checks that the log has one release change, and adds and removes exactly what the servers did.
func (d *runningDaemon) holdsOneUpgrade(before, after []snapshot.API) {
	d.t.Helper()
	changes := decode[app.Changes](d.cli, 0, "log").Changes
	if releases := changedAPIs(changes, diff.Release); len(releases) != 1 {
		d.t.Errorf("the log has %d changes of release, want 1", len(releases))
	}
	if diffs := cmp.Diff(onlyIn(before, after), changedAPIs(changes, diff.VersionRemoved)); diffs != "" {
		d.t.Errorf("removed versions: %.2000s", diffs)
	}
	if diffs := cmp.Diff(onlyIn(after, before), changedAPIs(changes, diff.VersionAdded)); diffs != "" {
		d.t.Errorf("added versions: %.2000s", diffs)
	}
}

func (d *runningDaemon) untilRelease(release string) {
	d.t.Helper()
	d.until("a look at "+release, func() bool { return d.timeline().Newest().Release.Minor.String() == release })
}

func TestOneRunLivesThroughAnUpgrade(t *testing.T) {
	ctx, cluster, in := t.Context(), controlplane.ForTest(t, "1.31"), newInbox(t)
	applyCRD(t, cluster.APIServer, "pots.a.example.com", "v1*", "v1beta1")
	down := aggregateMetrics(t, cluster.APIServer)
	front := balanceConnections(t, cluster.APIServer)
	recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
	recorder.env = append(recorder.env, "RECORDER_NOTIFY_URL="+in.url)
	var before []snapshot.API
	for !slices.ContainsFunc(before, func(api snapshot.API) bool { return api.Group == "metrics.example.com" }) && ctx.Err() == nil {
		time.Sleep(100 * time.Millisecond)
		before, _ = cluster.Served(ctx) // fails until the aggregator has reached it
	}
	daemon := recorder.startDaemon("--server", front.url, "--poll-interval=500ms")

	// The aggregator looks at its servers again after a restart, and otherwise only within a minute.
	down.Store(true)
	cluster.StopAPIServer()
	outage := snapshot.Period{From: time.Now()}
	daemon.untilMetric(`failures_total{task="observe"}`, 1)
	if code, _ := daemon.get("/readyz"); code != http.StatusOK || daemon.metric("cluster_reachable") != 0 {
		t.Errorf("while the cluster is down, /readyz answers %d and cluster_reachable is %v", code, daemon.metric("cluster_reachable"))
	}
	outage.To = time.Now()
	controlplane.Check(t, cluster.Upgrade(ctx, "1.31"))
	daemon.untilChange("unavailable metrics.example.com v1beta1")
	daemon.untilLooks(1)
	if gaps := daemon.timeline().Gaps; len(gaps) != 1 || !gaps[0].Overlaps(outage) {
		t.Errorf("the outage %v left the gaps %v", outage, gaps)
	}

	down.Store(false)
	upgraded := must(cluster.AddAPIServer(ctx, "1.32"))(t)
	for range 3 {
		front.sendTo(upgraded)
		daemon.untilRelease("1.32")
		front.sendTo(cluster.APIServer)
		daemon.untilRelease("1.31")
	}
	upgraded.Stop()
	controlplane.Check(t, cluster.Upgrade(ctx, "1.32"))
	daemon.untilRelease("1.32")
	daemon.until("everything to be read", func() bool { return len(daemon.timeline().Newest().Unread) == 0 })
	daemon.untilChange("available metrics.example.com v1beta1")

	applyCRD(t, cluster.APIServer, "pots.a.example.com", "v1", "v1beta1*")
	daemon.until("the last notification", func() bool {
		changes, _ := in.received()
		return slices.Contains(outline(changes), "storage-version pots.a.example.com")
	})
	daemon.holdsOneUpgrade(before, must(cluster.Served(ctx))(t))
	if got := in.releases(); !slices.Equal(got, []string{"v1.31 to v1.32"}) ||
		daemon.metric(`changes_total{breaking="false",type="release"}`) != 1 {
		t.Errorf("notified of %q", got)
	}
	daemon.stop()
}

func TestServersThatShareRequestsAreOneUpgrade(t *testing.T) {
	for _, test := range []struct{ from, to string }{{"1.24", "1.25"}, {"1.31", "1.32"}} {
		t.Run(test.from+" to "+test.to, func(t *testing.T) {
			ctx, cluster := t.Context(), controlplane.ForTest(t, test.from)
			applyCRD(t, cluster.APIServer, "pots.a.example.com", "v1*")
			front := balanceRequests(t, cluster.APIServer)
			daemon := newCLI(t, cluster.Kubeconfig(controlplane.Admin)).startDaemon("--server", front.url,
				"--poll-interval=10ms", "--scan-interval=0")
			before := must(cluster.Served(ctx))(t)
			old, upgraded := cluster.APIServer, must(cluster.AddAPIServer(ctx, test.to))(t)

			// A lopsided pool is the harder case: the one stray answer is seldom met again.
			mostly := func(many, one *controlplane.APIServer) []*controlplane.APIServer {
				return append(slices.Repeat([]*controlplane.APIServer{many}, 4), one)
			}
			for _, pool := range [][]*controlplane.APIServer{mostly(old, upgraded), {old, upgraded}, mostly(upgraded, old)} {
				front.sendTo(pool...)
				time.Sleep(5 * time.Second)
			}
			front.sendTo(upgraded)
			old.Stop()
			daemon.untilRelease(test.to)
			daemon.untilLooks(2)
			daemon.holdsOneUpgrade(before, must(upgraded.Served(ctx))(t))
		})
	}
}
