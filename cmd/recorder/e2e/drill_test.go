//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff/readiness"
)

// drillCase is something that lives on a cluster through an upgrade.
type drillCase struct {
	name string
	// rule must block on it. It is empty for what only looks as if it would break.
	rule readiness.Rule
	// once has happened before. Routine is done on both sides of the upgrade, unless after is set.
	once, routine, after func() error
}

const (
	drillRoutes  = "/apis/networking.k8s.io/v1/namespaces/default/ingresses"
	drillConfigs = "/api/v1/namespaces/default/configmaps"
	drillRBAC    = "rbac.authorization.k8s.io/"
)

func drillRoute(apiVersion, name string, metadata ...string) string {
	return siteObject(apiVersion, "Ingress", name, strings.Join(metadata, ""), "spec: {rules: [{host: shop.test}]}")
}

// TestDrill predicts an upgrade of Kubernetes and of an operator, then does it and sees who broke.
func TestDrill(t *testing.T) {
	s := newSite(t, "1.21")
	s.ok(
		s.define(siteCRD("Oven", "Namespaced", "v1beta1*", "v1")), s.define(siteCRD("Oven", "Namespaced", "v1beta1", "v1*")),
		s.define(siteCRD("Cake", "Namespaced", "v1beta1", "v1*")),
		s.define(siteCRD("Mixer", "Namespaced", "v1", "v2*")),
		s.define(siteCRD("Tray", "Cluster", "v1*")),
		s.StartControllers(t.Context()),
	)
	refused := siteCRD("Oven", "Namespaced", "v1*")
	accepted := []string{
		siteCRD("Cake", "Namespaced", "v1*"),
		siteCRD("Mixer", "Namespaced", "v1-", "v2*"),
		siteCRD("Tray", "Cluster", "v1*-"),
	}
	chart := s.write(
		"chart.yaml",
		strings.Join(append(accepted, refused, siteObject("v1", "ServiceAccount", "operator", "namespace: operators")), "---\n"),
	)

	cases := slices.Concat(drillObjects(s), drillClients(s), drillReleases(s), drillOperator(s, refused))
	for _, c := range cases {
		for _, act := range []func() error{c.once, c.routine} {
			if act != nil {
				s.ok(act())
			}
		}
	}
	recorder := newCLI(t, s.Kubeconfig(controlplane.Admin))
	recorder.run(0, "snapshot")
	recorder.run(0, "ingest", s.AuditLog())
	question := []string{"report", "--target", "1.22", "--crds", chart, "--manifests", s.dir + "/git"}
	drillScore(t, cases, verdictOf(recorder, question...), true)
	objectsOnly := newCLI(t, s.Kubeconfig(controlplane.Admin))
	drillScore(t, cases, verdictOf(objectsOnly, append(question, "--live", "--skip", "audit,metrics")...), false)

	for _, crd := range accepted {
		s.ok(s.define(crd))
	}
	s.upgrade("1.22")
	for _, c := range cases {
		act := c.after
		if act == nil {
			act = c.routine
		}
		if err := act(); (err != nil) != (c.rule != "") {
			t.Errorf("%s was to break by rule %q, and after the upgrade gave: %v", c.name, c.rule, err)
		} else if err != nil {
			t.Logf("%s broke: %v", c.name, err)
		}
	}
}

// drillScore takes a case as flagged if a blocker holds its name anywhere.
func drillScore(t *testing.T, cases []drillCase, report readiness.Report, audited bool) {
	t.Helper()
	flagged := map[string][]readiness.Rule{}
	for _, f := range blockersOf(report) {
		text, _ := json.Marshal(f)
		stray := true
		for _, c := range cases {
			if strings.Contains(string(text), c.name) {
				flagged[c.name], stray = append(flagged[c.name], f.Rule), false
			}
		}
		if stray {
			t.Errorf("stray blocker: %s", text)
		}
	}
	for _, c := range cases {
		seen := c.rule != "" && (audited || c.rule != readiness.ClientCalls)
		if rules := flagged[c.name]; seen && !slices.Contains(rules, c.rule) || !seen && len(rules) > 0 {
			t.Errorf("with audit %t, %s blocks by %v, want %q", audited, c.name, rules, c.rule)
		}
	}
}

func drillObjects(s *site) []drillCase {
	applies := func(manifest string, flags ...string) func() error {
		return func() error { return s.apply(manifest, flags...) }
	}
	// Nothing trusts its certificate, so a request is refused if the webhook is asked.
	webhook := httptest.NewUnstartedServer(http.NotFoundHandler())
	webhook.Config.ErrorLog = log.New(io.Discard, "", 0)
	webhook.StartTLS()
	s.t.Cleanup(webhook.Close)
	guard := func(name string, rule readiness.Rule, versions string) drillCase {
		return drillCase{name: name, rule: rule,
			once: applies(siteObject("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", name, "", fmt.Sprintf(`webhooks:
- {name: routes.bakery.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %q},
  objectSelector: {matchLabels: {guard: %s}},
   rules: [{apiGroups: [extensions, networking.k8s.io], apiVersions: %s, resources: [ingresses], operations: [CREATE]}]}`,
				webhook.URL, name, versions))),
			routine: func() error {
				for range 20 {
					err := s.create(drillRoutes+"?dryRun=All", drillRoute("networking.k8s.io/v1", "probe", "labels: {guard: "+name+"}"))
					if err != nil && strings.Contains(err.Error(), "failed calling webhook") {
						return nil
					}
					time.Sleep(100 * time.Millisecond)
				}
				return errors.New("the webhook was not asked")
			}}
	}
	return []drillCase{
		{name: "storefront-route", rule: readiness.ObjectWritten, routine: applies(drillRoute("extensions/v1beta1", "storefront-route"))},
		{
			name: "auditor-role",
			rule: readiness.ObjectWritten,
			routine: applies(
				siteObject(drillRBAC+"v1beta1", "ClusterRole", "auditor-role", "labels: {a: b}"),
				"--server-side --field-manager=pipeline",
			),
		},
		{name: "copied-addon", rule: readiness.ObjectWritten,
			routine: applies(drillRoute("extensions/v1beta1", "copied-addon", "labels: {addonmanager.kubernetes.io/mode: Reconcile}"))},
		{name: "modern-route", routine: applies(drillRoute("networking.k8s.io/v1", "modern-route"))},
		{
			name:    "repaired-route",
			once:    applies(drillRoute("extensions/v1beta1", "repaired-route")),
			routine: applies(drillRoute("networking.k8s.io/v1", "repaired-route")),
		},
		{
			name:    "deprecated-budget",
			routine: applies(siteObject("policy/v1beta1", "PodDisruptionBudget", "deprecated-budget", "", "spec: {minAvailable: 1}")),
		},
		{name: "urgent-class", rule: readiness.Manifest,
			once: func() error {
				s.write("git/class.yml", siteObject("scheduling.k8s.io/v1beta1", "PriorityClass", "urgent-class", "", "value: 9"))
				return nil
			},
			after: func() error { return s.sh("kubectl apply --validate=false -f git", "") }},
		guard("narrow-guard", readiness.AdmissionRule, "[v1beta1]"),
		guard("wide-guard", "", "[v1beta1, v1]"),
		{name: "route-notes", rule: readiness.OwnerReference,
			once: func() error {
				s.ok(s.create(drillRoutes, drillRoute("networking.k8s.io/v1", "parent")))
				return cmp.Or(
					s.create(
						drillConfigs,
						siteObject("v1", "ConfigMap", "route-notes", s.ownedBy(drillRoutes+"/parent", "extensions/v1beta1")),
					),
					s.create(
						drillConfigs,
						siteObject("v1", "ConfigMap", "control", s.ownedBy(drillRoutes+"/parent", "networking.k8s.io/v1")),
					),
				)
			},
			after: func() error {
				s.ok(s.call("setup/1", http.MethodDelete, drillRoutes+"/parent", ""))
				s.untilGone(drillConfigs + "/control")
				time.Sleep(time.Second)
				if s.get("setup/1", drillConfigs+"/route-notes") == nil {
					return errors.New("it outlives its owner")
				}
				return nil
			}},
	}
}

func drillClients(s *site) []drillCase {
	reads := func(agent, path string) func() error { return func() error { return s.get(agent, path) } }
	const leases = "/apis/coordination.k8s.io/%s/namespaces/default/leases"
	return []drillCase{
		{
			name:    "class-watcher",
			rule:    readiness.ClientCalls,
			routine: reads("class-watcher/1", "/apis/storage.k8s.io/v1beta1/storageclasses?watch=1&timeoutSeconds=1"),
		},
		{name: "token-checker", rule: readiness.ClientCalls, routine: func() error {
			return s.call("token-checker/4", http.MethodPost, "/apis/authentication.k8s.io/v1beta1/tokenreviews", "spec: {token: none}")
		}},
		{name: "idle-patcher", rule: readiness.ClientCalls,
			once: func() error {
				return s.create(fmt.Sprintf(leases, "v1"), siteObject("coordination.k8s.io/v1", "Lease", "turn"))
			},
			// Its patch changes nothing and so leaves no mark, and another program writes after it.
			routine: func() error {
				return cmp.Or(s.call("idle-patcher/1", http.MethodPatch, fmt.Sprintf(leases, "v1beta1")+"/turn", "{}"),
					s.call("holder/1", http.MethodPatch, fmt.Sprintf(leases, "v1")+"/turn", `{"spec": {"holderIdentity": "a"}}`))
			}},
		{
			name:    "route-dashboard",
			once:    reads("route-dashboard/1", "/apis/extensions/v1beta1/ingresses"),
			routine: reads("route-dashboard/2", drillRoutes),
		},
		{name: "absent-poller", routine: func() error {
			if err := s.get(
				"absent-poller/1",
				fmt.Sprintf(leases, "v1beta1")+"/none",
			); controlplane.StatusCode(
				err,
			) != http.StatusNotFound {
				return fmt.Errorf("want 404, got %w", err)
			}
			return nil
		}},
		{name: "archiver", routine: func() error { return drillReadAll(s, "archiver/1", false) }},
		{name: "policy-engine", routine: func() error { return drillReadAll(s, "policy-engine/1", true) }},
		{name: "sync-engine", rule: readiness.ObjectWritten, routine: func() error {
			s.ok(drillReadAll(s, "sync-engine/2", false))
			_, err := s.Client(controlplane.Deployer, "sync-engine/2").Do(s.t.Context(), http.MethodPatch,
				"/apis/"+drillRBAC+"v1beta1/namespaces/default/roles/synced?fieldManager=sync-engine", controlplane.ApplyPatch,
				[]byte(siteObject(drillRBAC+"v1beta1", "Role", "synced", "labels: {a: b}")))
			return err
		}},
	}
}

// drillReadAll lists every resource at the version that discovery offers first, or at every version.
func drillReadAll(s *site, agent string, everyVersion bool) error {
	client := s.Client(controlplane.Deployer, agent)
	decode := func(path string, into any) {
		body, err := client.Get(s.t.Context(), path)
		s.ok(err, json.Unmarshal(body, into))
	}
	var groups metav1.APIGroupList
	decode("/apis", &groups)
	for _, group := range groups.Groups {
		read := map[string]bool{}
		for _, version := range group.Versions {
			var list metav1.APIResourceList
			decode("/apis/"+version.GroupVersion, &list)
			for _, resource := range list.APIResources {
				if (everyVersion || !read[resource.Name]) && slices.Contains(resource.Verbs, "list") {
					read[resource.Name] = true
					if err := s.get(agent, "/apis/"+version.GroupVersion+"/"+resource.Name); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

func drillReleases(s *site) []drillCase {
	role := func(version, name, hook string) string {
		if hook != "" {
			hook = "annotations: {helm.sh/hook: " + hook + "}"
		}
		return siteObject(drillRBAC+version, "Role", name, hook)
	}
	holds := func(variables, release, version, hook string) func() error {
		return func() error { return s.helm(variables, release, role(version, release, hook)) }
	}
	const inConfigMaps = "HELM_DRIVER=configmap"
	return []drillCase{
		{
			name:  "edge-release",
			rule:  readiness.HelmRelease,
			once:  holds(inConfigMaps, "edge-release", "v1beta1", ""),
			after: holds(inConfigMaps, "edge-release", "v1", ""),
		},
		{name: "mended-release", once: holds("", "mended-release", "v1beta1", ""), routine: holds("", "mended-release", "v1", "")},
		{name: "slimmed-release", routine: holds("", "slimmed-release", "v1", ""),
			once: func() error {
				return s.helm("", "slimmed-release", siteObject("bakery.test/v1", "Tray", "slimmed-release-tray"))
			}},
		{name: "halfway-release", rule: readiness.HelmRelease, after: holds("", "halfway-release", "v1", ""), once: func() error {
			s.ok(holds("", "halfway-release", "v1beta1", "")())
			if s.helm("", "halfway-release", role("v1", "halfway-release", "")+"rules: [{}]") == nil {
				return errors.New("an invalid rule was accepted")
			}
			return nil
		}},
		{
			name:  "welcome-release",
			once:  holds("", "welcome-release", "v1beta1", "pre-install"),
			after: holds("", "welcome-release", "v1", "pre-install"),
		},
		{name: "farewell-release", rule: readiness.HelmRelease, once: holds("", "farewell-release", "v1beta1", "pre-delete"),
			after: func() error { return s.sh("helm uninstall farewell-release", "") }},
	}
}

func drillOperator(s *site, refusedCRD string) []drillCase {
	applies := func(version, kind, name, flags string) func() error {
		return func() error {
			return s.apply(siteObject("bakery.test/"+version, kind, name, "", "spec: {size: 1}"), flags)
		}
	}
	const mixers = "/apis/bakery.test/%s/namespaces/default/mixers"
	reconciles := func(version string) func() error {
		return func() error {
			client, path := s.Client(controlplane.Operator, "operator/"+version), fmt.Sprintf(mixers, version)
			_, listErr := client.Get(s.t.Context(), path)
			_, err := client.Do(
				s.t.Context(),
				http.MethodPatch,
				path+"/tended-mixer",
				controlplane.MergePatch,
				[]byte(`{"status": {"ready": true}}`),
			)
			return cmp.Or(listErr, err)
		}
	}
	return []drillCase{
		{name: "ovens.bakery.test", rule: readiness.StoredVersion, after: func() error { return s.define(refusedCRD) }},
		{
			name: "lemon-cake",
			rule: readiness.ManagedFields,
			once: applies(
				"v1beta1",
				"Cake",
				"lemon-cake",
				"--server-side --field-manager=bootstrap",
			),
			after: applies("v1", "Cake", "lemon-cake", "--server-side"),
		},
		{name: "spiral-mixer", rule: readiness.ObjectWritten, routine: applies("v1", "Mixer", "spiral-mixer", "")},
		{
			name:    "planetary-mixer",
			once:    applies("v1", "Mixer", "planetary-mixer", ""),
			routine: applies("v2", "Mixer", "planetary-mixer", ""),
		},
		{
			name:    "dough-counter",
			rule:    readiness.ClientCalls,
			routine: func() error { return s.get("dough-counter/1", fmt.Sprintf(mixers, "v1")) },
		},
		{name: "tended-mixer", once: applies("v2", "Mixer", "tended-mixer", ""), routine: reconciles("v1"), after: reconciles("v2")},
		{name: "steel-tray", rule: readiness.NoSuccessor, routine: applies("v1", "Tray", "steel-tray", "")},
	}
}
