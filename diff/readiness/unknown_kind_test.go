package readiness

import (
	"testing"

	"recorder/snapshot"
)

func TestUnknownKind(t *testing.T) {
	onCluster := func(apiVersion, kind string) func(*world) {
		return func(w *world) { w.file(7, manifest(apiVersion, kind, "a")) }
	}
	alone := func(apiVersion, kind string) func(*world) {
		return func(w *world) {
			w.Now, w.Evidence.Surfaces = snapshot.NewSurface(), nil
			onCluster(apiVersion, kind)(w)
		}
	}
	play(t, []scene{
		{"a misspelt kind blocks", alone("apps/v1", "Deploymnet"), "blocker unknown-kind a", says("Correct the kind")},
		{"a kind of another group blocks", alone("v1", "Deployment"), "blocker unknown-kind a", says("apps/v1, kind: Deployment")},
		{"so does one in lower case", onCluster("batch/v1", "cronjob"), "blocker unknown-kind a", says("batch/v1, kind: CronJob")},
		{"the body of a subresource passes", alone("policy/v1", "Eviction"), "", nil},
		{"an OpenShift template passes", alone("v1", "Template"), "", nil},
		{"a group that the cluster lacks warns", onCluster("other.test/v1", "Thing"), "warning unknown-kind a", says("not judged")},
		{"with no cluster it does not", alone("other.test/v1", "Thing"), "", nil},
		{"nor when a CRD among the files defines it", func(w *world) {
			onCluster("other.test/v1", "Widget")(w)
			crd := widgets("v1*")
			crd.Group = "other.test"
			w.Defined = []*snapshot.Resource{crd}
		}, "", nil},
	})
}

func TestUnusedFileOnlyWarns(t *testing.T) {
	unused := func(apiVersion, kind string) func(*world) {
		return func(w *world) { w.Unused = []snapshot.Manifest{manifest(apiVersion, kind, "a")} }
	}
	play(t, []scene{
		{"a version that goes", unused("batch/v1beta1", "CronJob"), "warning manifest a", says("no kustomization")},
		{"a version that stays", unused("batch/v1", "CronJob"), "", nil},
	})
}
