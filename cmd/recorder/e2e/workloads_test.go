//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff"
)

// Kubernetes' own controllers name the pods, and each pod's token makes a call.
func TestWorkloadsThatShareAnAccountAndAnAgentAreToldApart(t *testing.T) {
	cluster := controlplane.ForTest(t, "1.33")
	controlplane.Check(t, cluster.StartControllers(t.Context()))
	admin := cluster.Client(controlplane.Admin, controlplane.HarnessAgent)
	post := func(path, body string) []byte {
		answer, err := admin.Do(t.Context(), http.MethodPost, path, controlplane.JSON, []byte(body))
		controlplane.Check(t, err)
		return answer
	}

	const spec = `"serviceAccountName": "default", "containers": [{"name": "main", "image": "none"}]`
	var want []string
	for _, name := range []string{"shop", strings.Repeat("n", 49), strings.Repeat("n", 52)} {
		post("/apis/batch/v1/namespaces/default/cronjobs", fmt.Sprintf(`{"metadata": {"name": %q}, "spec": {"schedule": "* * * * *",
			"concurrencyPolicy": "Forbid", "jobTemplate": {"spec": {"template": {"spec": {"restartPolicy": "Never", %s}}}}}}`, name, spec))
		post("/apis/apps/v1/namespaces/default/deployments", fmt.Sprintf(`{"metadata": {"name": %[1]q}, "spec": {
			"selector": {"matchLabels": {"app": %[1]q}}, "template": {"metadata": {"labels": {"app": %[1]q}}, "spec": {%s}}}}`, name, spec))
		want = append(want, "CronJob "+name, "Deployment "+name)
	}
	var pods struct {
		Items []struct{ Metadata struct{ Name string } }
	}
	allCreated := func(ctx context.Context) (bool, error) {
		list, err := admin.Get(ctx, "/api/v1/namespaces/default/pods")
		if err == nil {
			err = json.Unmarshal(list, &pods)
		}
		return len(pods.Items) == len(want), err
	}
	controlplane.Check(t, wait.PollUntilContextTimeout(t.Context(), time.Second, 2*time.Minute, true, allCreated))

	config, err := clientcmd.BuildConfigFromFlags("", cluster.Kubeconfig(controlplane.Admin))
	controlplane.Check(t, err)
	for _, pod := range pods.Items {
		var issued struct{ Status struct{ Token string } }
		controlplane.Check(t, json.Unmarshal(post("/api/v1/namespaces/default/serviceaccounts/default/token",
			fmt.Sprintf(`{"spec": {"boundObjectRef": {"kind": "Pod", "name": %q}}}`, pod.Metadata.Name)), &issued))
		config.BearerToken, config.UserAgent = issued.Status.Token, "shared/1"
		client, err := rest.HTTPClientFor(config)
		controlplane.Check(t, err)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, cluster.URL()+"/api/v1/configmaps", nil)
		controlplane.Check(t, err)
		answer, err := client.Do(request)
		controlplane.Check(t, err)
		controlplane.Check(t, answer.Body.Close())
	}

	recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
	recorder.run(0, "snapshot")
	recorder.run(0, "ingest", cluster.AuditLog())
	var got []string
	for _, usage := range decode[struct{ Clients []diff.Usage }](recorder, 0, "clients", "--all").Clients {
		for _, build := range usage.Builds {
			if build.UserAgent == "shared/1" {
				got = append(got, build.Workload)
			}
		}
	}
	slices.Sort(want)
	if delta := cmp.Diff(want, got); delta != "" {
		t.Errorf("the workloads of %+v:\n%s", pods.Items, delta)
	}
}
