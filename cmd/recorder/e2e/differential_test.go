//go:build e2e

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

var (
	differentialSeed     = flag.Uint64("differential-seed", 1, "seed of the schemas, edits and objects")
	differentialReleases = flag.String("differential-releases", "1.29,1.34", "the releases to try them on")
)

// Some of the new CRDs are refused, so there are more than the objects to be compared need.
const upgrades, objectsEach, leastCompared = 125, 18, 2000

// randomUpgrade is one CRD with its successor and its objects.
type randomUpgrade struct {
	before, after v1.CustomResourceDefinition
	// objects are as they are sent, and then as the server gives them back.
	objects []body
	refusal error
}

func newRandomUpgrade(seed uint64, number int) *randomUpgrade {
	d := dice{rand.New(rand.NewPCG(seed, uint64(number)))}
	u := &randomUpgrade{}
	u.before, u.after = d.upgrade(number)
	for i := range objectsEach {
		version := pick(d, u.before.Spec.Versions...)
		schema := version.Schema.OpenAPIV3Schema
		u.objects = append(u.objects, body{
			"apiVersion": "bakery.test/" + version.Name, "kind": u.before.Spec.Names.Kind, "metadata": body{"name": fmt.Sprint("o", i)},
			"spec": d.value(schema.Properties["spec"]), "status": d.value(schema.Properties["status"]),
		})
	}
	for _, version := range u.after.Spec.Versions {
		version.Schema.OpenAPIV3Schema = version.Schema.OpenAPIV3Schema.DeepCopy()
		version.Schema.OpenAPIV3Schema.Properties["probe"] = props{Type: "boolean"}
	}
	return u
}

func TestPredictionsAgreeWithARealServer(t *testing.T) {
	for release := range strings.SplitSeq(*differentialReleases, ",") {
		t.Run(release, func(t *testing.T) {
			s := newSite(t, release, "--audit-log-path=")
			var all []*randomUpgrade
			var successors []string
			for number := range upgrades {
				all = append(all, newRandomUpgrade(*differentialSeed, number))
				successors = append(successors, string(must(json.Marshal(all[number].after))(t)))
			}
			s.forEach(all, func(u *randomUpgrade) error {
				_, err := s.send(http.MethodPost, crdsPath, controlplane.JSON, u.before)
				return err
			})
			s.forEach(all, s.plant)

			report := verdictOf(newCLI(t, s.Kubeconfig(controlplane.Admin)),
				"report", "--live", "--skip", "audit,helm,metrics", "--crds", s.write("new.yaml", strings.Join(successors, "\n---\n")))

			s.forEach(all, func(u *randomUpgrade) error {
				_, u.refusal = s.send(http.MethodPatch, crdsPath+"/"+u.after.Name, controlplane.MergePatch, body{"spec": u.after.Spec})
				return nil
			})
			s.compareRefusals(all, report)
			s.compareFates(slices.DeleteFunc(all, func(u *randomUpgrade) bool { return u.refusal != nil }), report)
		})
	}
}

func (s *site) forEach(all []*randomUpgrade, do func(*randomUpgrade) error) {
	s.t.Helper()
	var workers errgroup.Group
	workers.SetLimit(32) // the server holds up creates on a young CRD
	for _, u := range all {
		workers.Go(func() error { return do(u) })
	}
	s.ok(workers.Wait())
}

func (s *site) plant(u *randomUpgrade) error {
	s.until(u.before.Name, func() bool { return s.get("baker/1", collectionOf(&u.before, "v1")) == nil })
	for i, object := range u.objects {
		collection := collectionOf(&u.before, snapshot.ParseGroupVersion(object["apiVersion"].(string)).Version)
		created, err := s.send(http.MethodPost, collection, controlplane.JSON, object)
		if err == nil && created["status"] == nil && i%3 == 0 {
			path := fmt.Sprintf("%s/o%d/status", collection, i)
			created, err = s.send(http.MethodPatch, path, controlplane.MergePatch, body{"status": object["status"]})
		}
		if err != nil {
			return err
		}
		u.objects[i] = created
	}
	return nil
}

func (s *site) compareRefusals(all []*randomUpgrade, report readiness.Report) {
	refused := 0
	for _, u := range all {
		predicted := slices.ContainsFunc(blockersOf(report), func(f readiness.Finding) bool {
			return f.Rule == readiness.CRDRefused && f.Subject == u.after.Name
		})
		if predicted != (u.refusal != nil) {
			s.t.Errorf("%s: a refusal is predicted: %t, and the server says: %v", u.after.Name, predicted, u.refusal)
		}
		if predicted {
			refused++
		}
	}
	s.t.Logf("%d of %d CRDs are refused", refused, len(all))
}

func (s *site) compareFates(all []*randomUpgrade, report readiness.Report) {
	predicted := predictedFates(report)
	var mutex sync.Mutex
	counts := map[fate]int{}
	s.forEach(all, func(u *randomUpgrade) error {
		s.untilServed(&u.after)
		for i, object := range u.objects {
			subject := fmt.Sprintf("%s default/o%d", u.after.Name, i)
			seen := s.try(&u.after, object)
			if !seen.agrees(predicted[subject]) {
				s.t.Errorf("%s: predicted %+v, seen %+v\n%s\n%s", subject, predicted[subject], seen, raw(object).Raw, raw(u.after.Spec).Raw)
			}
			mutex.Lock()
			counts[seen.fate]++
			mutex.Unlock()
		}
		return nil
	})
	s.t.Logf("%d objects: %+v", len(all)*objectsEach, counts)
	if len(all)*objectsEach < leastCompared || counts[fate{}] == 0 || counts[fate{Lost: true}] == 0 || counts[fate{Frozen: true}] == 0 {
		s.t.Error("too few objects, or too few kinds of fate, were compared")
	}
}

// untilServed waits until the server knows the field probe, which only the new schemas have.
func (s *site) untilServed(crd *v1.CustomResourceDefinition) {
	version := crd.Spec.Versions[0].Name
	probe := body{"apiVersion": "bakery.test/" + version, "kind": crd.Spec.Names.Kind, "metadata": body{"name": "probe"}, "probe": true}
	s.until(crd.Name, func() bool {
		_, err := s.send(http.MethodPost, collectionOf(crd, version)+"?dryRun=All&fieldValidation=Strict", controlplane.JSON, probe)
		return err == nil || controlplane.StatusCode(err) == http.StatusUnprocessableEntity
	})
}
