//go:build e2e

package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

const scanSecret = "hunter2-do-not-keep"

// scanOld is served by 1.31 and not by 1.32.
func scanOld(name string) string {
	return siteObject("flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema", name, "", "spec: {priorityLevelConfiguration: {name: exempt}}")
}

// scanRevision stores one revision of a release as Helm does, without compression.
func scanRevision(s *site, store, namespace, name string, number int, status, manifest string) error {
	release, _ := json.Marshal(map[string]string{"name": name, "manifest": manifest})
	return scanPayload(s, store, namespace, name, number, status, base64.StdEncoding.EncodeToString(release))
}

func scanPayload(s *site, store, namespace, name string, number int, status, payload string) error {
	field := map[string]string{"Secret": "stringData", "ConfigMap": "data"}[store]
	return s.create(
		"/api/v1/namespaces/"+namespace+"/"+strings.ToLower(store)+"s",
		siteObject(
			"v1",
			store,
			fmt.Sprintf("sh.helm.release.v1.%s.v%d", name, number),
			fmt.Sprintf(
				`labels: {owner: helm, name: %s, status: %s, version: "%d"}`,
				name,
				status,
				number,
			),
			fmt.Sprintf("%s: {release: %q}", field, payload),
		),
	)
}

// scanAccount returns a recorder that runs as a new service account.
func scanAccount(s *site, namespace, name string) *cli {
	kubeconfig, err := s.ServiceAccountKubeconfig(s.t.Context(), namespace, name)
	s.ok(err)
	return newCLI(s.t, kubeconfig)
}

func TestScanRights(t *testing.T) {
	cluster := newSite(t, "1.31")
	cluster.ok(
		cluster.define(siteCRD("Oven", "Namespaced", "v1*")),
		cluster.create("/api/v1/namespaces", siteObject("v1", "Namespace", "shop", "labels: {team: retail}")),
		scanRevision(cluster, "Secret", "shop", "till", 1, "deployed", scanOld("a")),
		scanRevision(cluster, "Secret", "default", "elsewhere", 1, "deployed", scanOld("b")),
	)
	admin := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
	recorded := []string{"report", "--skip", "audit"}
	live := []string{"report", "--live", "--skip", "audit"}

	for _, test := range []struct {
		name, account string
		rbac, skip    []string
		blockers      int
	}{
		{"the role with Helm is enough for a full scan", "full", []string{"--helm"}, nil, 2},
		{"the role without Helm is enough when Helm is skipped", "least", nil, []string{"--skip", "helm"}, 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := cluster.in(t)
			recorder := scanAccount(s, "default", test.account)
			role := strings.Replace(admin.run(0, append([]string{"rbac"}, test.rbac...)...), "name: recorder", "name: "+test.account, 1)
			s.ok(
				s.apply(role),
				s.sh(
					fmt.Sprintf("kubectl create clusterrolebinding %s --clusterrole %[1]s --serviceaccount default:%[1]s", test.account),
					"",
				),
			)
			recorder.run(0, append([]string{"snapshot"}, test.skip...)...)
			if report := verdictOf(
				recorder,
				slices.Concat(recorded, test.skip)...); !report.Covered() ||
				len(blockersOf(report)) != test.blockers {
				t.Errorf("%d blockers, with coverage %v", len(blockersOf(report)), report.Coverage)
			}
			if test.skip != nil && coverageIn(verdictOf(recorder, live...), snapshot.SourceHelm).State != snapshot.Forbidden {
				t.Error("the role can read Helm's Secrets")
			}
		})
	}
	t.Run("a token that may list nothing is incomplete", func(t *testing.T) {
		recorder := newCLI(t, cluster.Kubeconfig(controlplane.Nobody))
		recorder.run(3, "snapshot")
		report := verdictOf(recorder, "report", "--skip", "audit")
		if report.Verdict != readiness.Incomplete || coverageIn(report, snapshot.SourceObjects).State != snapshot.Forbidden {
			t.Errorf("%s, with coverage %v", report.Verdict, report.Coverage)
		}
	})
	t.Run("a token for one namespace scans that namespace", func(t *testing.T) {
		s := cluster.in(t)
		recorder := scanAccount(s, "shop", "tenant")
		s.ok(s.sh("kubectl create rolebinding tenant -n shop --clusterrole cluster-admin --serviceaccount shop:tenant", ""))
		report := verdictOf(recorder, append(live, "-n", "shop", "--owner", "retail")...)
		wantBlockers(t, report, "helm-release Helm release shop/till")
		objects := coverageIn(report, snapshot.SourceObjects)
		if report.Findings[0].Owner != "retail" || objects.State != snapshot.Complete ||
			!strings.Contains(objects.Detail, "namespace shop only") {
			t.Errorf("owner %q, with coverage %v", report.Findings[0].Owner, objects)
		}
		// It may read neither CRDs nor metrics, and is ready only if it says that it can do without.
		recorder.run(3, append(live, "-n", "shop", "--exclude", "till")...)
		recorder.run(0, append(live, "-n", "shop", "--exclude", "till", "--skip", "discovery,metrics")...)
		recorder.run(3, append(live, "--skip", "discovery,metrics")...)
	})
	t.Run("a misspelt namespace is not ready", func(t *testing.T) {
		if output := newCLI(
			t,
			cluster.Kubeconfig(controlplane.Admin),
		).run(3, append(live, "-n", "shpo")...); !strings.Contains(
			output,
			"no such namespace",
		) {
			t.Error(output)
		}
	})
	t.Run("the recorder only reads", func(t *testing.T) {
		log, err := os.ReadFile(cluster.AuditLog())
		cluster.in(t).ok(err)
		verbs := map[string]bool{}
		for line := range bytes.Lines(log) {
			var event struct{ Verb, UserAgent string }
			if json.Unmarshal(line, &event) == nil && strings.HasPrefix(event.UserAgent, snapshot.OwnAgent+"/") {
				verbs[event.Verb] = true
			}
		}
		if len(verbs) != 2 || !verbs["get"] || !verbs["list"] {
			t.Errorf("its verbs are %v", verbs)
		}
	})
	cluster.StopAPIServer()
	admin.run(2, live...)
}

func TestScanOfHelmKeepsNoSecret(t *testing.T) {
	s := newSite(t, "1.31")
	secret := siteObject(
		"v1",
		"Secret",
		"planted",
		"ownerReferences: [{apiVersion: flowcontrol.apiserver.k8s.io/v1beta3, kind: FlowSchema, name: a, uid: a}]",
		"stringData: {password: "+scanSecret+"}",
	)
	s.write("vault/values.yaml", "password: "+scanSecret)
	s.ok(
		s.apply(secret),
		s.helm(
			"",
			"vault",
			scanOld("vault"),
			siteObject("v1", "Secret", "rendered", "", "stringData:\n  password: {{ .Values.password }}"),
		),
		scanRevision(s, "Secret", "default", "tenth", 9, "superseded", scanOld("nine")),
		scanRevision(s, "Secret", "default", "tenth", 10, "deployed", scanOld("ten")),
		scanRevision(s, "Secret", "default", "tenth", 11, "failed", scanOld("eleven")),
		scanRevision(s, "ConfigMap", "default", "never-deployed", 1, "failed", scanOld("a")),
		scanRevision(s, "Secret", "default", "removed", 1, "deployed", scanOld("a")),
		scanRevision(s, "Secret", "default", "removed", 2, "uninstalled", scanOld("a")),
		scanPayload(s, "Secret", "default", "corrupt", 1, "deployed", base64.StdEncoding.EncodeToString([]byte(`{"config": `+scanSecret))),
		scanRevision(
			s,
			"Secret",
			"default",
			"garbled",
			1,
			"deployed",
			"apiVersion: v1\nkind: Secret\ndata: *"+scanSecret+"\n---\nkind: ["+scanSecret,
		),
	)
	const many = 600 // more than a page of metadata, and many pages of payloads
	for i := range many {
		s.ok(scanRevision(s, "Secret", "default", fmt.Sprint("fine-", i), 1, "deployed", secret))
	}

	recorder := newCLI(t, s.Kubeconfig(controlplane.Admin))
	var seen strings.Builder
	keep := func(wantExit int, args ...string) {
		seen.WriteString(recorder.run(wantExit, append(args, "--log-level", "debug")...) + recorder.stderr)
	}
	keep(3, "snapshot")
	keep(0, "ingest", s.AuditLog())
	report := verdictOf(recorder, "report")
	wantBlockers(t, report, "helm-release Helm release default/never-deployed", "helm-release Helm release default/tenth",
		"helm-release Helm release default/vault", "owner-reference secrets default/planted")
	if evidence := report.Findings[1].Evidence; len(evidence) != 1 || evidence[0].Detail != "revision 10 (deployed) holds FlowSchema ten" {
		t.Errorf("judged %v", evidence)
	}
	helm := coverageIn(report, snapshot.SourceHelm)
	if helm.State != snapshot.Partial || len(helm.Unread) != 2 || !strings.Contains(helm.Unread[0], "default/corrupt") ||
		!strings.HasPrefix(helm.Detail, fmt.Sprint(many+3, " releases")) {
		t.Errorf("coverage is %v", helm)
	}

	for format := range strings.FieldsSeq("table json yaml markdown junit sarif html") {
		keep(1, "report", "--all", "-o", format)
	}
	keep(1, "report", "--live", "--manifests", s.write("secret.yaml", secret))
	keep(0, "clients", "--all")
	keep(0, "versions", "-o", "json")
	if export := recorder.run(0, "db", "export"); !strings.Contains(export, `"planted"`) || !strings.Contains(export, `"rendered"`) {
		t.Error("the export does not show the Secrets, so its silence proves nothing")
	}
	keep(0, "db", "export")
	file, err := os.ReadFile(recorder.db)
	s.ok(err)
	seen.Write(file)
	for _, form := range []string{scanSecret, base64.RawStdEncoding.EncodeToString([]byte(scanSecret))} {
		if at := strings.Index(seen.String(), form); at >= 0 {
			t.Errorf("the secret got out: %q", seen.String()[max(0, at-200):at+len(form)])
		}
	}
}

func TestScanGoesOnPastFailingConversionWebhooks(t *testing.T) {
	webhook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.URL.Path == "/Oven" {
			<-r.Context().Done()
		}
		w.WriteHeader(http.StatusBadGateway)
	}))
	t.Cleanup(webhook.Close)
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw}))
	s := newSite(t, "1.33")
	for _, kind := range []string{"Oven", "Tray"} {
		s.ok(
			s.define(siteCRD(kind, "Cluster", "v1beta1*", "v1")),
			s.create("/apis/bakery.test/v1beta1/"+strings.ToLower(kind)+"s", siteObject("bakery.test/v1beta1", kind, "old")),
			s.define(siteCRD(kind, "Cluster", "v1beta1", "v1*")+fmt.Sprintf(
				"  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %s}}}",
				webhook.URL+"/"+kind,
				authority,
			)),
		)
	}
	s.ok(s.define(siteCRD("Cake", "Cluster", "v1*")))
	report := verdictOf(newCLI(t, s.Kubeconfig(controlplane.Admin)), "report", "--live", "--skip", "audit")
	objects := coverageIn(report, snapshot.SourceObjects)
	t.Logf("the scan took %s: %q", objects.To.Sub(objects.From), objects.Unread)
	var named []string
	for _, f := range report.Findings {
		if f.Rule == readiness.ConversionWebhook {
			named = append(named, f.Subject)
		}
	}
	if report.Verdict != readiness.Incomplete || len(objects.Unread) != 2 ||
		!slices.Equal(named, []string{"ovens.bakery.test", "trays.bakery.test"}) {
		t.Errorf("%s, with webhooks %v and coverage %v", report.Verdict, named, objects)
	}
}

func TestScanReadsOpenShiftsRequestCounts(t *testing.T) {
	s := newSite(t, "1.31")
	const user = `{username: "system:serviceaccount:shop:tuner", userAgent: tuner/v3, requestCount: 7, byVerb: [{verb: list,` +
		` requestCount: 7}]}`
	s.ok(
		s.define(strings.ReplaceAll(siteCRD("APIRequestCount", "Cluster", "v1*"), "bakery.test", "apiserver.openshift.io")),
		s.create("/apis/apiserver.openshift.io/v1/apirequestcounts", siteObject("apiserver.openshift.io/v1", "APIRequestCount",
			"flowschemas.v1beta3.flowcontrol.apiserver.k8s.io", "", "status: {last24h: [{byNode: [{nodeName: a, byUser: ["+user+"]}]}]}")),
	)
	report := verdictOf(newCLI(t, s.Kubeconfig(controlplane.Admin)), "report", "--live", "--skip", "audit")
	wantBlockers(t, report, "client-calls system:serviceaccount:shop:tuner (tuner)")
}
