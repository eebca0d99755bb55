//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// countingClient also counts the answers that have one status code.
func countingClient(t *testing.T, config *rest.Config, code int) (*cluster.Client, *atomic.Int64) {
	var count atomic.Int64
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			answer, err := next.RoundTrip(request)
			if err == nil && answer.StatusCode == code {
				count.Add(1)
			}
			return answer, err
		})
	})
	return must(cluster.New(config, "test"))(t), &count
}

func TestTheClientUnderAServersRefusals(t *testing.T) {
	// Three reads at a time, and lists that come from an etcd which forgets within seconds.
	all := newSite(t, "1.31", "--enable-priority-and-fairness=false", "--max-requests-inflight=3",
		"--watch-cache=false", "--etcd-compaction-interval=1s")
	kubeconfig := must(all.ServiceAccountKubeconfig(t.Context(), "default", "reader"))(t)
	all.ok(all.sh("kubectl create clusterrolebinding reader --clusterrole cluster-admin --serviceaccount default:reader", ""))
	config := must(clientcmd.BuildConfigFromFlags("", kubeconfig))(t)
	expired := must(all.Expired(config.BearerToken))(t)
	names := []string{"a", "b", "c"}
	for _, name := range names {
		all.ok(all.create("/api/v1/namespaces/default/configmaps", siteObject("v1", "ConfigMap", name, "labels: {listed: here}")))
	}
	oneByOne := cluster.Listing{
		API: snapshot.API{Version: "v1", Resource: "configmaps"}, PageSize: 1, Selectors: url.Values{"labelSelector": {"listed=here"}},
	}

	t.Run("a throttled scan waits, and is whole", func(t *testing.T) {
		client, throttled := countingClient(t, config, http.StatusTooManyRequests)
		all.in(t).until("a 429", func() bool {
			observation := must(client.Observe(t.Context(), snapshot.Surface{}))(t)
			records := must(usage.Scan(t.Context(), client, observation.Surface, usage.Options{}))(t)
			objects, _ := records.Of(snapshot.SourceObjects)
			if len(observation.Unread) > 0 || !objects.Coverage.Sufficient() {
				t.Fatalf("unread: %q and %q", observation.Unread, objects.Coverage.Unread)
			}
			return throttled.Load() > 0
		})
	})
	t.Run("a list whose next page has expired goes on", func(t *testing.T) {
		s := all.in(t)
		client, gone := countingClient(t, config, http.StatusGone)
		var got []string
		s.ok(client.ListMetadata(t.Context(), oneByOne, func(meta *metav1.ObjectMeta) {
			got = append(got, meta.Name)
			if len(got) == 1 {
				s.untilCompacted()
			}
		}))
		if !slices.Equal(got, names) || gone.Load() == 0 {
			t.Errorf("got %q after %d answers of 410", got, gone.Load())
		}
	})
	t.Run("a token that expires during a scan leaves it partial", func(t *testing.T) {
		surface := must(must(cluster.New(config, "test"))(t).Discover(t.Context()))(t)
		var sent atomic.Int64
		expiring := rest.CopyConfig(config)
		expiring.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(request *http.Request) (*http.Response, error) {
				if sent.Add(1) > 10 {
					request.Header.Set("Authorization", "Bearer "+expired)
				}
				return next.RoundTrip(request)
			})
		})
		records := must(usage.Scan(t.Context(), must(cluster.New(expiring, "test"))(t), surface, usage.Options{}))(t)
		objects, _ := records.Of(snapshot.SourceObjects)
		if objects.Coverage.State != snapshot.Partial || !strings.Contains(objects.Coverage.Unread[0], "401") {
			t.Errorf("got %+v", objects.Coverage)
		}
	})
	t.Run("an expired token is an error that says to log in", func(t *testing.T) {
		recorder := newCLI(t, kubeconfig)
		recorder.run(2, "report", "--live", "--token", expired)
		if !strings.Contains(recorder.stderr, "log in again") {
			t.Error(recorder.stderr)
		}
	})
	t.Run("a plugin's expired token is renewed", func(t *testing.T) {
		const credential = `{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "%s"}}`
		s := all.in(t)
		current := s.write("current.json", fmt.Sprintf(credential, expired))
		renewed := s.write("renewed.json", fmt.Sprintf(credential, config.BearerToken))
		plugged := rest.AnonymousClientConfig(config)
		plugged.ExecProvider = &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
			Command: "sh", Args: []string{"-c", `cat "$0" && cp "$1" "$0"`, current, renewed},
		}
		client, refused := countingClient(t, plugged, http.StatusUnauthorized)
		if _, err := client.Discover(t.Context()); err != nil || refused.Load() != 1 {
			t.Errorf("%v after %d answers of 401", err, refused.Load())
		}
	})
}

// untilCompacted returns once etcd has forgotten its present revision.
func (s *site) untilCompacted() {
	const maps = "/api/v1/namespaces/default/configmaps"
	body, err := s.Client(controlplane.Admin, "setup/1").Get(s.t.Context(), maps)
	s.ok(err)
	var list metav1.PartialObjectMetadataList
	s.ok(cluster.Item{Raw: body}.Decode(&list))
	s.until("a compaction", func() bool {
		return controlplane.StatusCode(
			s.get("setup/1", maps+"?resourceVersionMatch=Exact&resourceVersion="+list.ResourceVersion),
		) == http.StatusGone
	})
}
