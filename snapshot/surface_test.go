package snapshot_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	apidiscovery "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"recorder/snapshot"
)

func TestVersionsSortAsKubernetesSortsThem(t *testing.T) {
	want := []string{"v2", "v01", "v1", "v3beta1", "v1beta2", "v4alpha1", "foo", "v1api20230501", "v1api20241101"}
	got := slices.Clone(want)
	slices.Reverse(got)
	slices.SortFunc(got, snapshot.CompareVersions)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for name, want := range map[string]snapshot.Stability{
		"v1": snapshot.Stable, "v10": snapshot.Stable, "v2beta3": snapshot.Beta, "v1alpha1": snapshot.Alpha,
		"v1api20230501": snapshot.Unrated, "v1beta": snapshot.Unrated, "v": snapshot.Unrated, "beta1": snapshot.Unrated,
	} {
		if got := snapshot.StabilityOf(name); got != want {
			t.Errorf("%s is rated %s, want %s", name, got, want)
		}
	}
}

func TestReleaseIsTheMinorWhoseAPIsAreServed(t *testing.T) {
	for _, test := range []struct {
		info version.Info
		want snapshot.Minor
		text string
	}{
		{version.Info{Major: "1", Minor: "29+", GitVersion: "v1.29.3-eks-adc7111"}, 29, "v1.29.3-eks-adc7111"},
		{version.Info{Major: "1", Minor: "30", GitVersion: "v1.30.2+k3s1"}, 30, "v1.30.2+k3s1"},
		{version.Info{GitVersion: "v1.21.4-gke.0"}, 21, "v1.21.4-gke.0"},
		{version.Info{Major: "1", Minor: "34", GitVersion: "v1.34.3", EmulationMajor: "1", EmulationMinor: "32"}, 32, "v1.34.3 as 1.32"},
		{version.Info{Major: "1", Minor: "31", GitVersion: "v0.0.0-master+$Format:%H$"}, 31, "1.31"},
	} {
		release, err := snapshot.ReleaseOf(test.info)
		if err != nil || release.Minor != test.want || release.String() != test.text {
			t.Errorf("%+v gives %d %q (%v), want %d %q", test.info, release.Minor, release, err, test.want, test.text)
		}
	}
	for _, bad := range []string{"", "latest", "2.1", "1", "1.x"} {
		if _, err := snapshot.ParseMinor(bad); err == nil {
			t.Errorf("%q passes for a release", bad)
		}
	}
}

func TestResourcesAreKeyedByGroupAndPlural(t *testing.T) {
	surface := snapshot.NewSurface()
	surface.AddResources(&metav1.APIResourceList{GroupVersion: "v1", APIResources: []metav1.APIResource{{Name: "events", Kind: "Event"}}})
	surface.AddResources(
		&metav1.APIResourceList{GroupVersion: "events.k8s.io/v1", APIResources: []metav1.APIResource{{Name: "events", Kind: "Event"}}},
	)
	surface.AddResources(&metav1.APIResourceList{GroupVersion: "apps/v1", APIResources: []metav1.APIResource{
		{Name: "deployments/scale", Kind: "Scale", Group: "autoscaling", Version: "v1"}, {Name: "deployments", Kind: "Deployment"},
	}})
	var names []string
	for _, resource := range surface.Sorted() {
		names = append(names, resource.String())
	}
	if diff := cmp.Diff([]string{"events", "deployments.apps", "events.events.k8s.io"}, names); diff != "" {
		t.Error(diff)
	}
	if got := surface.Resources[snapshot.ParseResourceID("deployments.apps")].Version(
		"v1",
	).Subresources; !slices.Equal(
		got,
		[]string{"scale"},
	) {
		t.Errorf("deployments have the subresources %v", got)
	}
}

func TestAStaleVersionKeepsItsResourcesAndItsRank(t *testing.T) {
	discover := func(freshness apidiscovery.DiscoveryFreshness, resources ...apidiscovery.APIResourceDiscovery) snapshot.Surface {
		group := apidiscovery.APIGroupDiscovery{Versions: []apidiscovery.APIVersionDiscovery{
			{Version: "v2", Freshness: freshness, Resources: resources},
			{
				Version:   "v1",
				Resources: []apidiscovery.APIResourceDiscovery{{Resource: "nodes", ResponseKind: &metav1.GroupVersionKind{Kind: "Node"}}},
			},
		},
			Name: "metrics.example.com"}
		surface := snapshot.NewSurface()
		surface.AddAggregated(&apidiscovery.APIGroupDiscoveryList{Items: []apidiscovery.APIGroupDiscovery{group}})
		return surface
	}
	up := discover(
		apidiscovery.DiscoveryFreshnessCurrent,
		apidiscovery.APIResourceDiscovery{Resource: "nodes", ResponseKind: &metav1.GroupVersionKind{Kind: "Node"}},
	)
	down := discover(apidiscovery.DiscoveryFreshnessStale)
	down.CarryOver(up)
	if diff := cmp.Diff(up.Resources, down.Resources); diff != "" {
		t.Error(diff)
	}
	want := snapshot.Group{Name: "metrics.example.com", Versions: []string{"v2", "v1"}, Unavailable: []string{"v2"}}
	if diff := cmp.Diff(want, down.Groups[want.Name]); diff != "" {
		t.Error(diff)
	}
}

func TestAResourceAnswersToWhatKubectlAccepts(t *testing.T) {
	ingresses := &snapshot.Resource{
		ResourceID: snapshot.ParseResourceID("ingresses.networking.k8s.io"), Kind: "Ingress", ShortNames: []string{"ing"},
		Versions: []snapshot.Version{{Name: "v1", Served: true}},
	}
	for name, want := range map[string]bool{
		"ingresses": true, "ingress": true, "ING": true, "Ingress.networking.k8s.io": true, "ing.networking": true,
		"ingresses.v1.networking.k8s.io": true, "ingresses.extensions": false, "ingresses.net": false, "ingressclasses": false, "": false,
	} {
		if got := ingresses.Answers(name); got != want {
			t.Errorf("Answers(%q) = %v", name, got)
		}
	}
}
