//go:build e2e && lab

package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/catalog"
)

// publishedAt holds git pathspecs of each entry's CRDs. These tests share no code with the catalog's
// generator or the product's readers, and take other files than the generator where the makers keep two copies.
var publishedAt = map[string]string{
	"argo-cd":                      "manifests/install.yaml",
	"argo-rollouts":                "manifests/install.yaml",
	"aws-load-balancer-controller": "helm/aws-load-balancer-controller/crds",
	"cert-manager":                 "deploy/crds",
	"cilium":                       "pkg/k8s/apis/cilium.io/client/crds",
	"cloudnative-pg":               "releases/cnpg-VERSION.yaml",
	"cluster-api":                  "*config/crd/bases/* :!test :!cmd :!docs :!util :!internal",
	"contour":                      "examples/render/contour.yaml",
	"crossplane":                   "cluster/crds",
	"external-secrets":             "deploy/crds",
	"external-snapshotter":         "client/config/crd",
	"flux":                         "config/crd/bases",
	"gatekeeper":                   "deploy",
	"gateway-api experimental":     "config/crd/experimental",
	"gateway-api standard":         "config/crd/standard",
	"grafana-operator":             "config/crd/bases",
	"istio":                        "kubernetes",
	"karpenter":                    "pkg/apis/crds",
	"keda":                         "config/crd/bases",
	"knative-serving":              "config/core",
	"kueue":                        "config/crd/bases config/components/crd/bases",
	"kyverno":                      "config/crds",
	"longhorn":                     "deploy/longhorn.yaml",
	"metallb":                      "config/crd/bases",
	"opentelemetry-operator":       "config/crd/bases",
	"prometheus-operator full":     "example/prometheus-operator-crd-full",
	"prometheus-operator standard": "example/prometheus-operator-crd",
	"rook":                         "deploy/examples/crds.yaml",
	"secrets-store-csi-driver":     "deploy",
	"strimzi":                      "helm-charts/helm3/strimzi-kafka-operator/crds",
	"tekton-pipelines":             "config",
	"traefik":                      "integration/fixtures/k8s/01-traefik-crd.yml",
	"velero":                       "config/crd/v1 config/crd/v2alpha1",
}

type publishedCRD struct {
	Kind string
	Spec struct {
		Group, Scope string
		Names        struct{ Plural, Kind string }
		Versions     []struct {
			Name                        string
			Served, Storage, Deprecated bool
		}
	}
	text []byte
}

func clonesFolder(t *testing.T) string {
	folder := os.Getenv("RECORDER_CLONES")
	if folder == "" {
		t.Skip("RECORDER_CLONES does not name the folder of the operators' clones")
	}
	return folder
}

func gitIn(t *testing.T, repository string, args ...string) []byte {
	t.Helper()
	args = append([]string{"-C", filepath.Join(clonesFolder(t), repository)}, args...)
	out, err := exec.Command("git", args...).Output()
	if err != nil {
		t.Fatalf("git %v: %v", args, err)
	}
	return out
}

// published reads the CRDs of a release that are in the groups which the entry has.
func published(t *testing.T, operator *catalog.Operator, tag string) []publishedCRD {
	t.Helper()
	repository := strings.TrimPrefix(operator.Source, "https://github.com/")
	paths := publishedAt[strings.TrimSpace(operator.Name+" "+operator.Channel)]
	pathspecs := strings.Fields(strings.ReplaceAll(paths, "VERSION", strings.TrimPrefix(tag, "v")))
	parts := [][]string{{"", repository, tag}}
	if operator.Name == "flux" {
		pins := gitIn(t, repository, "grep", "-h", "crds.yaml", tag, "--", "manifests/bases")
		parts = regexp.MustCompile(`(fluxcd/[a-z-]+)/releases/download/([^/]+)`).FindAllStringSubmatch(string(pins), -1)
	}
	var crds []publishedCRD
	for _, part := range parts {
		search := append([]string{"grep", "-l", "^kind: CustomResourceDefinition", part[2], "--"}, pathspecs...)
		for file := range strings.FieldsSeq(string(gitIn(t, part[1], search...))) {
			crds = append(crds, crdsIn(t, gitIn(t, part[1], "show", file))...)
		}
	}
	return slices.DeleteFunc(crds, func(crd publishedCRD) bool { return !hasGroup(operator, crd.Spec.Group) })
}

func hasGroup(operator *catalog.Operator, group string) bool {
	return slices.ContainsFunc(operator.Kinds, func(kind catalog.Kind) bool { return kind.Group == group })
}

func crdsIn(t *testing.T, text []byte) []publishedCRD {
	t.Helper()
	var crds []publishedCRD
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var node yaml.Node
		var crd publishedCRD
		err := decoder.Decode(&node)
		if errors.Is(err, io.EOF) {
			return crds
		}
		controlplane.Check(t, err)
		if node.Decode(&crd) == nil && crd.Kind == "CustomResourceDefinition" {
			crd.text = must(yaml.Marshal(&node))(t)
			crds = append(crds, crd)
		}
	}
}

func threeReleases(operator *catalog.Operator) []catalog.Tag {
	return []catalog.Tag{operator.Tags[0], operator.Tags[len(operator.Tags)/2], operator.Tags[len(operator.Tags)-1]}
}

func TestTheCatalogEqualsThePublishedCRDs(t *testing.T) {
	clonesFolder(t)
	for _, operator := range catalog.Operators() {
		for _, channel := range operator.Channels() {
			for _, tag := range threeReleases(channel) {
				t.Run(fmt.Sprint(channel.Name, "/", channel.Channel, tag.Name), func(t *testing.T) {
					want := publishedVersions(published(t, channel, tag.Name))
					if delta := cmp.Diff(want, catalogVersions(channel, tag.Release)); delta != "" || len(want) == 0 {
						t.Errorf("the files (-) and the catalog (+):\n%s", delta)
					}
				})
			}
		}
	}
}

const versionLine = "%s %s %s served=%t storage=%t deprecated=%t"

func publishedVersions(crds []publishedCRD) []string {
	var lines []string
	for _, crd := range crds {
		name := crd.Spec.Names.Plural + "." + crd.Spec.Group
		for _, v := range crd.Spec.Versions {
			lines = append(lines, fmt.Sprintf(versionLine, name, crd.Spec.Names.Kind, v.Name, v.Served, v.Storage, v.Deprecated))
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func catalogVersions(operator *catalog.Operator, release catalog.Release) []string {
	var lines []string
	for _, kind := range operator.Kinds {
		for _, v := range kind.Resource(release).Versions {
			lines = append(lines, fmt.Sprintf(versionLine, kind.ResourceID, kind.Kind, v.Name, v.Served, v.Storage, v.Deprecated))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestAServerAgreesWithTheCatalog(t *testing.T) {
	clonesFolder(t)
	shared := newSite(t, "1.34")
	for _, name := range []string{"external-secrets", "flux", "gateway-api", "istio", "karpenter"} {
		for _, operator := range must(catalog.Find(name))(t).Channels() {
			tags := threeReleases(operator)
			for i, tag := range tags {
				t.Run(fmt.Sprint(name, "/", operator.Channel, tag.Name), func(t *testing.T) {
					s := shared.in(t)
					defer func() { s.ok(s.sh("kubectl delete crd --all", "")) }()
					for _, crd := range published(t, operator, tag.Name) {
						s.ok(s.applyCRD(crd, ""))
					}
					wantServedAsInCatalog(s, operator, tag.Release)
					wantRecognised(s, operator, tag.Release)
					if i+1 < len(tags) {
						wantRefusalsPredicted(s, operator, tags[i+1])
					}
				})
			}
		}
	}
}

func (s *site) applyCRD(crd publishedCRD, options string) error {
	path := "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/" + crd.Spec.Names.Plural + "." + crd.Spec.Group
	admin := s.Client(controlplane.Admin, "setup/1")
	_, err := admin.Do(s.t.Context(), "PATCH", path+"?fieldManager=setup&force=true"+options, controlplane.ApplyPatch, crd.text)
	return err
}

func wantServedAsInCatalog(s *site, operator *catalog.Operator, release catalog.Release) {
	var want []snapshot.API
	for _, kind := range operator.Kinds {
		for _, version := range kind.At(release).Served {
			want = append(want, kind.ResourceID.At(version))
		}
	}
	s.until(fmt.Sprint("discovery to show exactly ", want), func() bool {
		served, err := s.Served(s.t.Context())
		served = slices.DeleteFunc(served, func(api snapshot.API) bool { return !hasGroup(operator, api.Group) })
		return err == nil && slices.Equal(want, served)
	})
}

func wantRecognised(s *site, operator *catalog.Operator, release catalog.Release) {
	recorder := newCLI(s.t, s.Kubeconfig(controlplane.Admin))
	found := decode[app.Operators](recorder, 0, "operators", "--live").Operators
	if len(found) != 1 || found[0].Name != operator.Name || found[0].Channel != operator.Channel {
		s.t.Fatalf("operators finds %+v", found)
	}
	first, last, isRange := strings.Cut(found[0].Release, " to ")
	if !isRange {
		last = first
	}
	if must(catalog.ParseRelease(first))(s.t).After(release) || release.After(must(catalog.ParseRelease(last))(s.t)) {
		s.t.Errorf("operators takes %s for %s", release, found[0].Release)
	}
	s.t.Logf("%s is told as %s, by %s", release, found[0].Release, found[0].Basis)
}

func wantRefusalsPredicted(s *site, operator *catalog.Operator, next catalog.Tag) {
	recorder := newCLI(s.t, s.Kubeconfig(controlplane.Admin))
	var predicted, refused []string
	report := verdictOf(recorder, "report", "--live", "--skip", "audit", "--operator", operator.Name+"="+next.Release.String())
	for _, f := range blockersOf(report) {
		if f.Rule != readiness.StoredVersion {
			s.t.Errorf("%s blocks by %s, with no object", f.Subject, f.Rule)
		}
		predicted = append(predicted, f.Subject)
	}
	for _, crd := range published(s.t, operator, next.Name) {
		if s.applyCRD(crd, "&dryRun=All") != nil {
			refused = append(refused, crd.Spec.Names.Plural+"."+crd.Spec.Group)
		}
	}
	slices.Sort(predicted)
	slices.Sort(refused)
	if !slices.Equal(predicted, refused) {
		s.t.Errorf("on the way to %s, predicted refusals are %v, and the server's %v", next.Name, predicted, refused)
	}
	s.t.Logf("the server refuses %d CRDs of %s", len(refused), next.Name)
}
