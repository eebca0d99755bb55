package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"recorder/snapshot"
)

func target(t *testing.T, text string) Target {
	t.Helper()
	target, err := ParseTarget(text)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

// surfaceOf has the CRDs of a release by their versions alone, with no label.
func surfaceOf(operator *Operator, release Release) snapshot.Surface {
	surface := snapshot.NewSurface()
	for _, kind := range operator.Kinds {
		if kind.At(release).Defined() {
			surface.Install(kind.Resource(release))
		}
	}
	return surface
}

func labelled(surface snapshot.Surface, version string) snapshot.Surface {
	for _, resource := range surface.Resources {
		resource.CRD.Release = version
	}
	return surface
}

func TestEveryEntryIsWhole(t *testing.T) {
	const promised = "cert-manager external-secrets flux argo-cd gateway-api istio karpenter traefik " +
		"prometheus-operator keda kyverno cluster-api crossplane metallb strimzi"
	for name := range strings.FieldsSeq(promised) {
		if _, err := Find(name); err != nil {
			t.Error(err)
		}
	}
	owners := map[snapshot.ResourceID]string{}
	for _, operator := range Operators() {
		for _, channel := range operator.Channels() {
			if channel.Source == "" || channel.Credit == "" || channel.License == "" || len(channel.Tags) < 3 {
				t.Errorf("%s lacks its source, credit, licence or releases", channel.Name)
			}
			if !slices.IsSortedFunc(channel.Releases(), Release.Compare) || !slices.Equal(channel.Tags, operator.Tags) {
				t.Errorf("%s: releases are out of order, or differ between channels", channel.Name)
			}
			for _, kind := range channel.Kinds {
				if operator.Kind(kind.ResourceID) == nil {
					t.Errorf("%s: the first channel lacks %s", channel.Name, kind.ResourceID)
				}
				if owner, taken := owners[kind.ResourceID]; taken && owner != channel.Name {
					t.Errorf("%s belongs to both %s and %s", kind.ResourceID, owner, channel.Name)
				}
				owners[kind.ResourceID] = channel.Name
			}
		}
	}
}

func TestEveryReleaseIsRecognisedByItsVersions(t *testing.T) {
	for _, operator := range Operators() {
		for _, channel := range operator.Channels() {
			for _, release := range channel.Releases() {
				surface := surfaceOf(channel, release)
				found := Installed(surface, nil)
				if len(found) != 1 || found[0].Operator.Name != operator.Name {
					t.Fatalf("%s %s is taken for %d operators", operator.Name, release, len(found))
				}
				if found[0].Operator == channel && (found[0].Oldest.After(release) || release.After(found[0].Newest)) {
					t.Errorf("%s %s is taken for %s", operator.Name, release, found[0].Release())
				}
				after := surface.Clone()
				Target{Operator: operator, Release: release}.Install(after)
				for id, resource := range surface.Resources {
					if next := after.Resources[id]; next == nil || !FormOf(next).Equal(FormOf(resource)) {
						t.Errorf("installing %s %s %s over itself changes %s", operator.Name, channel.Channel, release, id)
					}
				}
			}
		}
	}
}

func TestAClaimIsBelievedOnlyIfTheCRDsAllowIt(t *testing.T) {
	installed := target(t, "external-secrets=0.16")
	for _, test := range []struct {
		name, label, chart, appVersion, want string
	}{
		{"nothing claimed", "", "", "", "0.16 crds"},
		{"a label", "v0.16.1", "", "", "v0.16.1 label"},
		{"Helm", "", "external-secrets", "v0.16.0", "v0.16.0 helm"},
		{"a label comes before Helm", "v0.16.1", "external-secrets", "v0.16.0", "v0.16.1 label"},
		{"a label with a chart's own version", "41.0.0", "", "", "0.16 crds"},
		{"Helm has moved on without the CRDs", "", "external-secrets", "v0.19.0", "0.16 crds v0.19.0"},
		{"another chart", "", "shop", "v0.16.0", "0.16 crds"},
	} {
		surface := labelled(surfaceOf(installed.Operator, installed.Release), test.label)
		found := installed.Operator.On(surface, []snapshot.HelmRelease{{Chart: test.chart, AppVersion: test.appVersion}})
		if got := strings.TrimSpace(fmt.Sprint(found.Release(), " ", found.Basis, " ", found.Disputed)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestARetiredKindGoesOnlyWithTheUpgradeThatRetiresIt(t *testing.T) {
	old := snapshot.ParseResourceID("middlewares.traefik.containo.us")
	from, to := target(t, "traefik=2.11"), target(t, "traefik=3.3")
	surface := labelled(surfaceOf(from.Operator, from.Release), "v2.11.0")
	leftover := surface.Resources[old]
	to.Install(surface)
	if surface.Resources[old] != nil {
		t.Errorf("%s outlives %s", old, to)
	}
	surface.Install(leftover)
	if got := to.Operator.On(surface, nil).Oldest; got != to.Release {
		t.Errorf("a leftover CRD makes %s pass for %s", to, got)
	}
	target(t, "traefik=3.4").Install(surface)
	if surface.Resources[old] != leftover {
		t.Errorf("a later upgrade touches the leftover %s", old)
	}
}

func TestDoubtsAreTheBreaksOnTheWay(t *testing.T) {
	widgets := func(schema snapshot.Digest) *snapshot.Resource {
		return &snapshot.Resource{
			ResourceID: snapshot.ParseResourceID("widgets.example.com"), CRD: &snapshot.CRD{},
			Versions: []snapshot.Version{{Name: "v1", Served: true, Storage: true, Schema: schema}},
		}
	}
	kind := Kind{ResourceID: widgets("").ResourceID, Forms: []Form{{Since: Release{1, 0}, Served: []string{"v1"}, Storage: "v1"}}}
	operator := &Operator{Name: "widgets"}
	for minor, schema := range []snapshot.Digest{"a", "b", "breaking", "d"} {
		release := Release{1, uint(minor)}
		operator.Tags = append(operator.Tags, Tag{release, fmt.Sprintf("v1.%d.5", minor)})
		kind.Schemas = append(kind.Schemas, Schema{release, FingerprintOf(widgets(schema)), schema == "breaking"})
	}
	operator.Kinds = []Kind{kind}
	const none, unknown = "", "0.0"
	for _, test := range []struct {
		name   string
		schema snapshot.Digest
		label  string
		to     uint
		want   string
	}{
		{"before the break", "a", "", 1, none},
		{"up to the break", "a", "", 2, "1.2"},
		{"across the break", "b", "", 3, "1.2"},
		{"from the break on", "breaking", "", 3, none},
		{"the schema counts for more than the label", "b", "v1.2.5", 3, "1.2"},
		{"the same release", "d", "", 3, none},
		{"a downgrade", "d", "", 1, unknown},
		{"an unknown schema", "other", "", 3, unknown},
		{"an unknown schema with the label of the tag", "other", "v1.2.5", 3, none},
		{"an unknown schema with the label of another patch", "other", "v1.2.0", 3, "1.2"},
	} {
		surface := snapshot.NewSurface()
		surface.Install(widgets(test.schema))
		got := none
		for _, doubt := range (Target{Operator: operator, Release: Release{1, test.to}}).Doubts(labelled(surface, test.label)) {
			got = doubt.Breaks.String()
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestDropsNameTheReleaseAndTheSuccessor(t *testing.T) {
	var all []string
	for _, operator := range Operators() {
		for _, drop := range operator.Drops() {
			all = append(all, fmt.Sprint(drop.API(), " ", drop.Release, " ", drop.Successor, " ", drop.SuccessorSince))
		}
	}
	for _, want := range []string{
		"external-secrets.io/v1beta1 externalsecrets 0.17 external-secrets.io/v1 0.16",
		"helm.toolkit.fluxcd.io/v2beta1 helmreleases 2.7 helm.toolkit.fluxcd.io/v2 2.3",
		"traefik.containo.us/v1alpha1 middlewares 3.0 traefik.io/v1alpha1 2.10",
		"karpenter.sh/v1alpha5 provisioners 0.33  0.0",
	} {
		if !slices.Contains(all, want) {
			t.Errorf("no drop %q", want)
		}
	}
}

func TestBadTargetsSayWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"certmanager=1.16":             "did you mean cert-manager?",
		"argo=3.0":                     "did you mean argo-cd or argo-rollouts?",
		"fluxcd=2.7":                   "did you mean flux?",
		"kube-prometheus-stack=0.80":   "did you mean prometheus-operator?",
		"monitoring.coreos.com=0.80":   "did you mean prometheus-operator?",
		"flux":                         "write it like flux=2.",
		"flux=two":                     `"two" is not a release`,
		"flux=2":                       `"2" is not a release`,
		"flux=99999999999999999999.0":  "is not a release",
		"cert-manager=0.16":            "it knows 1.2 to",
		"external-secrets=0.21.0-rc.1": "after 0.20 comes 1.0",
	} {
		if _, err := ParseTarget(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	_, err := ParseTarget("zzzzzz=1.0")
	if unknown, ok := errors.AsType[*UnknownOperatorError](err); !ok || len(unknown.Near) > 0 {
		t.Errorf("a name like no other: %v", err)
	}
}
