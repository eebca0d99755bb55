//go:build e2e

package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	rbac "k8s.io/api/rbac/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/snapshot/lifecycle"
)

func (c chartCluster) define(group, kind string) {
	c.t.Helper()
	plural := strings.ToLower(kind) + "s"
	c.kubectl(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]s.%[2]s}, spec: {
		group: %[2]s, scope: Namespaced, names: {plural: %[1]s, kind: %[3]s},
		versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object,
		  x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		plural, group, kind), "create", "-f", "-")
	c.kubectl("", "wait", "--for=condition=Established", "crd/"+plural+"."+group)
}

func (c chartCluster) may(verb, resource string) bool {
	c.t.Helper()
	output, _ := c.tool("kubectl", "", "auth", "can-i", verb, resource, "--as", "system:serviceaccount:"+chartNamespace+":recorder").
		Output()
	answer := strings.TrimSpace(string(output))
	if answer != "yes" && answer != "no" {
		c.t.Fatalf("can-i %s %s: %q", verb, resource, answer)
	}
	return answer == "yes"
}

// checkPodSecurity asks for a pod, since admission only warns about a Deployment.
func (c chartCluster) checkPodSecurity() {
	c.t.Helper()
	template := chartGet[apps.Deployment](c, "deployment", "recorder").Spec.Template
	pod := core.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Name = "recorder"
	create := func() error {
		body, _ := json.Marshal(pod)
		_, err := c.Client(controlplane.Admin, "test").
			Do(c.t.Context(), http.MethodPost, "/api/v1/namespaces/"+chartNamespace+"/pods?dryRun=All", controlplane.JSON, body)
		return err
	}
	controlplane.Check(c.t, create())
	if !*pod.Spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem {
		c.t.Error("the root file system is writable")
	}
	pod.Spec.SecurityContext = nil
	if err := create(); controlplane.StatusCode(err) != http.StatusForbidden {
		c.t.Errorf("the namespace does not enforce Pod Security: %v", err)
	}
}

func TestChartByDefaultReadsAllButSecrets(t *testing.T) {
	c := newChartCluster(t, "1.34")
	c.define("early.example.com", "Widget")
	const values = "config: {skip: [audit], scan-interval: 1s}"
	c.install(values)
	c.checkPodSecurity()
	for _, right := range []string{"list secrets", "get secrets", "watch secrets", "create configmaps", "patch widgets"} {
		if verb, resource, _ := strings.Cut(right, " "); c.may(verb, resource) {
			t.Errorf("the service account may %s", right)
		}
	}

	pod := c.start()
	pod.awaitSources("discovery", "complete", "objects", "complete", "metrics", "complete", "helm", "skipped", "audit", "skipped")
	pod.run(0, "report")

	c.define("late.example.com", "Gadget")
	pod.awaitSources("objects", "forbidden")
	if report := pod.run(3, "report"); !strings.Contains(report, "gadgets.late.example.com: forbidden") {
		t.Errorf("the group that came later is not named:\n%s", report)
	}

	c.install(values)
	metrics := pod.awaitSources("objects", "complete")
	pod.run(0, "report")
	if !strings.Contains(metrics, `recorder_failures_total{task="watch"} 0`) {
		t.Errorf("a watch failed:\n%s", metrics)
	}
	pod.stop()

	chartOutput(t, c.tool("helm", "", "uninstall", "recorder"))
	if claim := chartGet[core.PersistentVolumeClaim](c, "persistentvolumeclaim", "recorder"); claim.DeletionTimestamp != nil {
		t.Error("the history goes with the release")
	}
}

func TestChartWithEverythingOn(t *testing.T) {
	c := newChartCluster(t, "1.34")
	c.define("monitoring.coreos.com", "ServiceMonitor")
	c.define("monitoring.coreos.com", "PrometheusRule")
	notified := make(chan struct{}, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { notified <- struct{}{} }))
	defer receiver.Close()
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	controlplane.Check(t, err)
	c.kubectl(
		"",
		"create",
		"secret",
		"generic",
		"serving",
		"--type=kubernetes.io/tls",
		"--from-literal=tls.crt="+string(certificate),
		"--from-literal=tls.key="+string(key),
	)
	c.kubectl(
		"",
		"create",
		"secret",
		"generic",
		"credentials",
		"--from-literal=token=for-history",
		"--from-literal=audit=for-audit",
		"--from-literal=url="+receiver.URL,
	)
	c.install(`
readSecrets: true
rbac: {groups: ["*"]}
config: {cluster-name: prod-eu}
historyToken: {name: credentials}
notifyURL: {name: credentials}
auditWebhook: {enabled: true, tlsSecret: serving, token: {name: credentials, key: audit}}
serviceMonitor: {enabled: true, labels: {release: prometheus}}
prometheusRule: {enabled: true}
tolerations: [{operator: Exists}]
extraEnv: [{name: RECORDER_LOG_LEVEL, value: debug}]
`)
	c.checkPodSecurity()
	rules := chartReadYAML[map[string]any](t, alertsFile)
	if diff := cmp.Diff(rules, chartGet[struct{ Spec map[string]any }](c, "prometheusrule", "recorder").Spec); diff != "" {
		t.Errorf("the PrometheusRule is not the rule file:\n%s", diff)
	}
	c.kubectl("", "get", "servicemonitor/recorder")

	pod := c.start()
	pod.awaitSources("discovery", "complete", "objects", "complete", "metrics", "complete", "helm", "complete", "audit", "missing")

	remote := newCLI(t, os.DevNull)
	remote.db = "http://" + pod.addresses["http"]
	remote.run(2, "report")
	remote.env = append(remote.env, "RECORDER_HISTORY_TOKEN=for-history")
	if report := remote.run(3, "report"); !strings.Contains(report, "prod-eu") || !strings.Contains(report, "1 release") {
		t.Errorf("want the cluster's name, and the chart's own release read:\n%s", report)
	}

	log, err := os.ReadFile(c.AuditLog())
	controlplane.Check(t, err)
	event, _, _ := strings.Cut(string(log), "\n")
	authorities := x509.NewCertPool()
	authorities.AppendCertsFromPEM(certificate)
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authorities}, DisableKeepAlives: true}}
	for token, want := range map[string]int{"for-audit": http.StatusOK, "for-history": http.StatusUnauthorized} {
		request, err := http.NewRequest(http.MethodPost, "https://"+pod.addresses["https-audit"],
			strings.NewReader(`{"kind": "EventList", "apiVersion": "audit.k8s.io/v1", "items": [`+event+`]}`))
		controlplane.Check(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := client.Do(request)
		controlplane.Check(t, err)
		_ = response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("the audit webhook answered %d to the token %s", response.StatusCode, token)
		}
	}

	pod.run(0, "ingest", c.AuditLog())

	c.define("late.example.com", "Gadget")
	select {
	case <-notified:
	case <-time.After(time.Minute):
		t.Error("no notification of the new CRD")
	}
	pod.stop()
}

func chartTemplate(t *testing.T, settings string, flags ...string) *exec.Cmd {
	cmd := exec.Command(
		controlplane.ToolForTest(t, "helm"),
		append([]string{"template", "recorder", chartDir, "--set", "image.repository=recorder," + settings}, flags...)...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	return cmd
}

// Any release may bring a group or a core resource, and the chart's lists must follow the lifecycle table.
func TestChartRoleCoversEveryBuiltInResource(t *testing.T) {
	var role rbac.ClusterRole
	rendered := chartOutput(t, chartTemplate(t, "rbac.servedGroups=false", "--show-only", "templates/rbac.yaml"))
	for document := range strings.SplitSeq(rendered, "\n---\n") {
		if strings.Contains(document, "\nkind: ClusterRole\n") {
			controlplane.Check(t, yaml.Unmarshal([]byte(document), &role))
		}
	}
	// These cannot be listed or are never applied, so no scan reads them.
	unread := []string{
		"authentication.k8s.io",
		"authorization.k8s.io",
		"events.k8s.io",
		"events",
		"bindings",
		"componentstatuses",
		"secrets",
	}
	for entry := range lifecycle.All() {
		if entry.Removed != 0 && entry.Removed <= 20 {
			continue
		}
		granted := slices.ContainsFunc(role.Rules, func(rule rbac.PolicyRule) bool {
			return slices.Contains(rule.APIGroups, entry.Group) &&
				(rule.Resources[0] == "*" || slices.Contains(rule.Resources, entry.Resource))
		})
		if want := !slices.Contains(unread, entry.Group) && !slices.Contains(unread, entry.Resource); granted != want {
			t.Errorf("%s: granted is %t", entry.API, granted)
		}
	}
}

func TestChartRefusesBadValues(t *testing.T) {
	for settings, want := range map[string]string{
		"image.repository=":         "image.repository is required",
		"rbac.groups={*}":           "includes Secrets",
		"rbac.groups[0]=":           "includes Secrets",
		"readSecret=true":           "readSecret",
		"config.history-token=x":    "is a secret",
		"config.listen=:80":         "set by the chart",
		"auditWebhook.enabled=true": "needs tlsSecret",
		"auditWebhook.enabled=true,auditWebhook.tlsSecret=serving": "token.name or clientCA.name",
	} {
		if output, err := chartTemplate(t, settings).CombinedOutput(); err == nil || !strings.Contains(string(output), want) {
			t.Errorf("--set %s: got %v, want %q in:\n%s", settings, err, want, output)
		}
	}
}
