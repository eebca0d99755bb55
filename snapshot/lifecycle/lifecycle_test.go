package lifecycle_test

import (
	"slices"
	"testing"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

func api(group, version, resource string) snapshot.API {
	return snapshot.API{Group: group, Version: version, Resource: resource}
}

func typeOf(apiVersion, kind string) snapshot.Type {
	return snapshot.Type{APIVersion: snapshot.ParseGroupVersion(apiVersion), Kind: kind}
}

func TestLives(t *testing.T) {
	for _, test := range []struct {
		name, apiVersion, kind, plural  string
		introduced, deprecated, removed snapshot.Minor
		byDefault                       bool
	}{
		{"a beta goes when it says", "batch/v1beta1", "CronJob", "cronjobs", 8, 21, 25, true},
		{"what 1.16 removed is known", "apps/v1beta1", "Deployment", "deployments", 6, 8, 16, true},
		{"a type that the newest module lacks is known", "policy/v1beta1", "PodSecurityPolicy", "podsecuritypolicies", 10, 21, 25, true},
		{"a deprecated GA kind stays", "v1", "Endpoints", "endpoints", 1, 33, 0, true},
		{"a create-only resource counts", "authentication.k8s.io/v1beta1", "TokenReview", "tokenreviews", 4, 19, 22, true},
		{"an alpha goes with its type, ahead of its plan", "resource.k8s.io/v1alpha3", "DeviceClass", "deviceclasses", 31, 0, 34, false},
		{"an alpha can go before its type", "rbac.authorization.k8s.io/v1alpha1", "Role", "roles", 16, 0, 23, false},
		{"a plural kind gains no ending", "resource.k8s.io/v1alpha2", "ResourceClassParameters", "resourceclassparameters", 30, 0,
			31, false},
		{"a beta after 1.24 is off", "networking.k8s.io/v1beta1", "ServiceCIDR", "servicecidrs", 31, 34, 37, false},
		{"flow control's last beta was on", "flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema", "flowschemas", 26, 29, 32, true},
		{"the newest plan stands", "certificates.k8s.io/v1beta1", "ClusterTrustBundle", "clustertrustbundles", 33, 37, 40, false},
		{"CRDs come from their own module", "apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", "customresourcedefinitions",
			7, 16, 22, true},
		{"APIServices come from their own module", "apiregistration.k8s.io/v1beta1", "APIService", "apiservices", 7, 19, 22, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			e, _ := lifecycle.OfType(typeOf(test.apiVersion, test.kind))
			if e.Resource != test.plural || e.Introduced != test.introduced || e.Deprecated != test.deprecated ||
				e.Removed != test.removed || e.ByDefault != test.byDefault {
				t.Errorf("got %#v, want %+v", e, test)
			}
		})
	}
}

func TestDatesTakeEffectInTheirOwnRelease(t *testing.T) {
	e, _ := lifecycle.Of(api("storage.k8s.io", "v1beta1", "csistoragecapacities"))
	got := []bool{e.ServedAt(20), e.ServedAt(21), e.ServedAt(26), e.ServedAt(27), e.DeprecatedAt(23), e.DeprecatedAt(24)}
	if want := []bool{false, true, true, false, false, true}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if pods, _ := lifecycle.Of(api("", "v1", "pods")); !pods.ServedAt(99) || pods.DeprecatedAt(99) || !pods.Namespaced {
		t.Errorf("pods are namespaced and here to stay, but got %#v", pods)
	}
}

func TestOnlyResourcesAreListed(t *testing.T) {
	for _, other := range []snapshot.Type{
		typeOf("v1", "PodList"), typeOf("v1", "PodLogOptions"), typeOf("autoscaling/v1", "Scale"),
		typeOf("policy/v1beta1", "Eviction"), typeOf("authentication.k8s.io/v1", "TokenRequest"),
		typeOf("admission.k8s.io/v1", "AdmissionReview"), typeOf("imagepolicy.k8s.io/v1alpha1", "ImageReview"),
	} {
		if _, found := lifecycle.OfType(other); found {
			t.Errorf("%s is listed", other)
		}
	}
}

func TestGroups(t *testing.T) {
	for group, want := range map[string]bool{
		"": true, "extensions": true, "storagemigration.k8s.io": true,
		"gateway.networking.k8s.io": false, "metrics.k8s.io": false, "zebra.example": false,
	} {
		if got := lifecycle.HasGroup(group); got != want {
			t.Errorf("HasGroup(%q) = %v", group, got)
		}
	}
}

func TestVersionsComeMostStableFirst(t *testing.T) {
	var got []string
	for _, entry := range lifecycle.Versions(snapshot.ParseResourceID("horizontalpodautoscalers.autoscaling")) {
		got = append(got, entry.Version)
	}
	if want := []string{"v2", "v1", "v2beta2", "v2beta1"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEveryEntryIsFoundAndConsistent(t *testing.T) {
	for entry := range lifecycle.All() {
		byPlural, _ := lifecycle.Of(entry.API)
		byKind, _ := lifecycle.OfType(snapshot.Type{APIVersion: entry.GroupVersion(), Kind: entry.Kind})
		if byPlural != entry || byKind != entry {
			t.Errorf("%s is found as %#v and %#v", entry.API, byPlural, byKind)
		}
		if !entry.ServedAt(entry.Introduced) || entry.Introduced > lifecycle.Newest || entry.Deprecated != 0 &&
			!entry.ServedAt(entry.Deprecated) {
			t.Errorf("dates are out of order: %#v", entry)
		}
		outlives := func(next lifecycle.Entry) bool { return next.Kind == entry.Kind && next.ServedAt(entry.Removed) }
		if (entry.Group == "extensions") != slices.ContainsFunc(lifecycle.Versions(entry.Successor), outlives) {
			t.Errorf("%s has the successor %q", entry.API, entry.Successor)
		}
	}
}
