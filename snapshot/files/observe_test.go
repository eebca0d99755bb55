package files

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"recorder/snapshot"
)

// legacyDiscovery is a stream of answers, as a loop over kubectl get --raw prints one.
const legacyDiscovery = `{"kind":"APIResourceList","apiVersion":"v1","groupVersion":"batch/v1beta1",` +
	`"resources":[{"name":"cronjobs","namespaced":true,"kind":"CronJob","verbs":["list"]}]}
{"kind":"APIResourceList","apiVersion":"v1","groupVersion":"batch/v1","resources":[` +
	`{"name":"cronjobs","namespaced":true,"kind":"CronJob","verbs":["list"]},{"name":"cronjobs/status","kind":"CronJob"}]}
{"kind":"APIResourceList","groupVersion":"v1","resources":[{"name":"nodes","kind":"Node","verbs":["list"]}]}
{"major":"1","minor":"24+","gitVersion":"v1.24.3-eks-1"}
{"kind":"APIVersions","versions":["v1"]}
{"kind":"APIGroupList","apiVersion":"v1","groups":[
 {"name":"batch","versions":[{"version":"v1"},{"version":"v1beta1"}],"preferredVersion":{"version":"v1"}},
 {"name":"metrics.k8s.io","versions":[{"version":"v1beta1"}]}]}
`

const aggregatedDiscovery = `kind: APIGroupDiscoveryList
apiVersion: apidiscovery.k8s.io/v2beta1
items:
- versions:
  - version: v1
    resources: [{resource: nodes, responseKind: {kind: Node}, scope: Cluster, verbs: [list]}]
- metadata: {name: batch}
  versions:
  - version: v1
    resources: [{resource: cronjobs, responseKind: {kind: CronJob}, scope: Namespaced, verbs: [list],
      subresources: [{subresource: status}]}]
  - version: v1beta1
    resources: [{resource: cronjobs, responseKind: {kind: CronJob}, scope: Namespaced, verbs: [list]}]
- metadata: {name: metrics.k8s.io}
  versions: [{version: v1beta1, freshness: Stale}]
---
clientVersion: {major: "1", minor: "30", gitVersion: v1.30.0}
serverVersion: {major: "1", minor: 24+, gitVersion: v1.24.3-eks-1}
`

func TestBothFormsOfDiscoveryGiveOneSurface(t *testing.T) {
	got := mustObserve(t, legacyDiscovery)
	if diff := cmp.Diff(got, mustObserve(t, aggregatedDiscovery), sameDefinition); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(map[string]snapshot.Group{
		"":               {Versions: []string{"v1"}},
		"batch":          {Name: "batch", Versions: []string{"v1", "v1beta1"}},
		"metrics.k8s.io": {Name: "metrics.k8s.io", Versions: []string{"v1beta1"}, Unavailable: []string{"v1beta1"}},
	}, got.Surface.Groups); diff != "" {
		t.Error(diff)
	}
	if !got.Cluster.Files || got.Surface.Release.Minor != 24 || len(got.Unread) != 1 ||
		!strings.Contains(got.Unread[0], "--raw /apis/metrics.k8s.io/v1beta1") {
		t.Errorf("got %v at %v, unread %q", got.Cluster, got.Surface.Release, got.Unread)
	}
}

func TestResourceListsAlonePreferTheMostStableVersion(t *testing.T) {
	lists, _, _ := strings.Cut(edit(t, legacyDiscovery, `"batch/v1"`, `"batch/v2"`), `{"major"`)
	if got := mustObserve(t, lists).Surface.Groups["batch"].Preferred(); got != "v2" {
		t.Errorf("batch prefers %s", got)
	}
}

func TestCRDStandsInForTheResourceListsOfItsVersions(t *testing.T) {
	const group = `{"kind":"APIGroup","apiVersion":"v1","name":"example.com",` +
		`"versions":[{"version":"v1"},{"version":"v1beta1"},{"version":"v1alpha1"}]}`
	got := mustObserve(t, group+"\n---\n"+sample(t, "widgets.yaml")).Surface.Groups["example.com"]
	if diff := cmp.Diff(snapshot.Group{Name: "example.com", Versions: []string{"v1", "v1beta1", "v1alpha1"},
		Unavailable: []string{"v1alpha1"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestObserveRefusesWhatCouldPassForARemoval(t *testing.T) {
	widgets := sample(t, "widgets.yaml")
	for name, c := range map[string]struct{ text, want string }{
		"nothing":             {"", "no CRD or discovery document in <stdin>"},
		"other objects alone": {"apiVersion: v1\nkind: Pod\n", "no CRD or discovery document"},
		"a release alone":     {`{"major":"1","minor":"24","gitVersion":"v1.24.3"}`, "names no API"},
		"any broken document": {widgets + "---\na: [\n", "not valid YAML"},
		"cut-off JSON":        {legacyDiscovery[:len(legacyDiscovery)-9], "<stdin>:8: not valid JSON (it is cut off)"},
		"a cut-off List":      {"apiVersion: v1\nitems:\n- " + asKubectlSends(t, widgets), "cut off"},
		"a saved refusal": {legacyDiscovery + `{"kind":"Status","apiVersion":"v1","status":"Failure","code":403}`,
			"an error from the API server"},
		"a misshapen list": {`{"kind":"APIResourceList","groupVersion":"v1","resources":{}}`, "resources: may not be a map"},
		"two releases": {legacyDiscovery + `{"major":"1","minor":"25","gitVersion":"v1.25.0"}`,
			"<stdin>:9: the release differs from the one at <stdin>:4"},
		"two different CRDs": {widgets + "---\n" + edit(t, widgets, "0x10", "17"),
			"<stdin>:45: CRD widgets.example.com differs from the one at <stdin>:2"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := observeText(t, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v\nwant %s", err, c.want)
			}
		})
	}
}
