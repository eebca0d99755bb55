package readiness

import (
	"testing"

	"recorder/snapshot"
)

func TestObjectWritten(t *testing.T) {
	old := wrote("app", "batch/v1beta1", 90*day)
	play(t, []scene{
		{"a newest write blocks however old", func(w *world) { w.object(oldJobs, "a", old) }, "blocker object-written a",
			says(`kubectl patch cronjobs.batch/a -n shop --type=json -p ` +
				`'[{"op":"test","path":"/metadata/managedFields/0/apiVersion","value":"batch/v1beta1"},{"op":"replace"`)},
		{"being readable at the old version is nothing", func(w *world) { w.object(oldJobs, "a", wrote("app", "batch/v1", day)) }, "", nil},
		{"last-applied alone blocks", func(w *world) { w.object(oldJobs, "a").LastApplied = old.APIVersion }, "blocker object-written a",
			says("the object survives", "re-applying",
				`"remove","path":"/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration"`)},
		{"the same manager's later write supersedes", func(w *world) {
			w.object(oldJobs, "a", old, wrote("app", "batch/v1", day))
		}, "info object-written a", says("superseded")},
		{"in the same second too", func(w *world) {
			w.object(oldJobs, "a", old, wrote("app", "batch/v1", 90*day))
		}, "info object-written a", nil},
		{"an earlier one does not", func(w *world) {
			w.object(oldJobs, "a", old, wrote("app", "batch/v1", 91*day))
		}, "blocker object-written a",
			says(`{"op":"remove","path":"/metadata/managedFields/0"}`)},
		{"another manager's does not", func(w *world) {
			w.object(oldJobs, "a", old, wrote("other", "batch/v1", day))
		}, "blocker object-written a", nil},
		{"another subresource's does not", func(w *world) {
			w.object(oldJobs, "a", old, wrote("app", "batch/v1", day)).Writes[1].Subresource = "status"
		}, "blocker object-written a", nil},
		{"the control plane's write is exempt", func(w *world) {
			w.object(oldJobs, "a", wrote("kube-controller-manager", "batch/v1beta1", day))
		}, "info object-written a", nil},
		{"and is no evidence against another", func(w *world) {
			w.object(oldJobs, "a", old, wrote("kube-controller-manager", "batch/v1beta1", day))
		},
			"blocker object-written a", says("!kube-controller-manager")},
		{"an entry that the server made up is nothing", func(w *world) {
			w.object(oldJobs, "a", wrote("ancient-changes", "batch/v1beta1", day))
		}, "", nil},
		{"Helm's entry counts if the release was not read", func(w *world) {
			w.object(oldJobs, "a", wrote("helm", "batch/v1beta1", day))
		}, "blocker object-written a", nil},
		{"a version that is gone already blocks", func(w *world) {
			w.object("networking.k8s.io/v1 ingresses", "a", wrote("app", "extensions/v1beta1", day))
		}, "blocker object-written a", nil},
		{"the fix points at the deployer", func(w *world) {
			store := snapshot.ManagedBy{Deployer: snapshot.ArgoCD, Name: "store"}
			w.object(oldJobs, "a", old).ManagedBy = store
		}, "blocker object-written a", says("Change the source of Argo CD application store to batch/v1")},
		{"a name stays one word", func(w *world) {
			w.object(oldJobs, "$(id) 'x", old)
		}, "blocker object-written $(id) 'x", says(`patch 'cronjobs.batch/$(id) '"'"'x' -n`)},
	})
}

func TestNoSuccessor(t *testing.T) {
	play(t, []scene{
		{"an object blocks once", func(w *world) {
			w.object(policies, "a", wrote("app", "policy/v1beta1", day), wrote("kube-apiserver", "policy/v1beta1", day))
		}, "blocker no-successor a", says("kubectl delete podsecuritypolicies.policy/a", "!kube-apiserver", "!runtime-config")},
		{"one with no managedFields blocks", func(w *world) { w.object(policies, "a") }, "blocker no-successor a", nil},
		{"the control plane's own is exempt", func(w *world) {
			w.object(policies, "a", wrote("kube-apiserver", "policy/v1beta1", day))
		}, "info no-successor a", nil},
		{"a CRD that serves nothing blocks", func(w *world) {
			w.installs("v1*-", "v1beta1-")
			w.object(oldWidgets, "a", wrote("app", "example.com/v1", day))
		}, "blocker no-successor a", nil},
		{"a served alpha CRD is nothing", func(w *world) {
			w.Now.Install(widgets("v1alpha1*"))
			w.object(oldWidgets, "a", wrote("app", "example.com/v1alpha1", day))
		}, "", nil},
		{"a successor that is off by default is named", func(w *world) {
			w.on(30)
			w.Target.Release = 31
			w.object("networking.k8s.io/v1alpha1 servicecidrs", "a")
		}, "blocker no-successor a", says("switch on networking.k8s.io/v1beta1")},
	})
}

func TestOwnerReference(t *testing.T) {
	owned := func(apiVersion, kind, manager string) func(*world) {
		return func(w *world) {
			w.object("batch/v1 jobs", "a", wrote(manager, "batch/v1", day)).Owners = []snapshot.Owner{
				{Type: manifest("v1", "Pod", "").Type}, {Type: manifest(apiVersion, kind, "").Type, Name: "parent"},
			}
		}
	}
	play(t, []scene{
		{"a version that goes blocks", owned("batch/v1beta1", "CronJob", "app"),
			"blocker owner-reference a", says(`"replace","path":"/metadata/ownerReferences/1/apiVersion","value":"batch/v1"`)},
		{"one that stays is nothing", owned("autoscaling/v2beta2", "HorizontalPodAutoscaler", "app"), "", nil},
		{"an unknown kind is nothing", owned("other.test/v1beta1", "Thing", "app"), "", nil},
		{"the control plane's own object is exempt", owned("batch/v1beta1", "CronJob", "kube-controller-manager"),
			"info owner-reference a", nil},
	})
}

func TestHelmRelease(t *testing.T) {
	hooked := func(hooks ...string) func(*world) {
		return func(w *world) { w.release(manifest("batch/v1beta1", "CronJob", "a", hooks...)) }
	}
	play(t, []scene{
		{"a stored manifest blocks", hooked(),
			"blocker helm-release till", says("revision 3 (deployed)", "cannot upgrade", "!mapkubeapis")},
		{"an install or upgrade hook warns", hooked("pre-install", "post-upgrade"), "warning helm-release till", nil},
		{"a delete hook blocks", hooked("pre-install", "pre-delete"), "blocker helm-release till", says("uninstall", "!cannot upgrade")},
		{"a rollback hook blocks", hooked("post-rollback"), "blocker helm-release till", nil},
		{"a test hook blocks", hooked("test"), "blocker helm-release till", nil},
		{"a version that is gone is mapped first", func(w *world) {
			w.release(manifest("extensions/v1beta1", "Ingress", "a"))
		}, "blocker helm-release till",
			says(`"newAPI":"apiVersion: networking.k8s.io/v1\nkind: Ingress\n"`,
				"helm mapkubeapis till --namespace shop --mapfile /dev/stdin\n2. Change the chart")},
		{"another manager of its object has a finding too", func(w *world) {
			hooked()(w)
			w.object(oldJobs, "a", wrote("helm", "batch/v1beta1", day), wrote("tuner", "batch/v1beta1", day))
		}, "blocker helm-release till, blocker object-written a", says("!written by helm")},
	})
}

func TestManifest(t *testing.T) {
	alone := func(apiVersion, kind string) func(*world) {
		return func(w *world) {
			w.Now, w.Evidence.Surfaces = snapshot.NewSurface(), nil
			w.Defined = []*snapshot.Resource{widgets("v1*")}
			w.file(7, manifest(apiVersion, kind, "a"))
		}
	}
	play(t, []scene{
		{"a version that goes blocks", alone("batch/v1beta1", "CronJob"), "blocker manifest a", says("all.yaml:7 CronJob a")},
		{"one that has not come yet blocks", alone("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy"),
			"blocker manifest a", nil},
		{"one that must be switched on warns", alone("networking.k8s.io/v1alpha1", "ClusterCIDR"), "warning off-by-default a",
			says("--runtime-config=networking.k8s.io/v1alpha1=true")},
		{"a CRD among the files defines its group", alone("example.com/v1beta1", "Widget"), "blocker manifest a", nil},
		{"a group that nothing defines is not judged", alone("other.test/v1beta1", "Thing"), "", nil},
	})
}

func TestAdmissionRule(t *testing.T) {
	guards := func(rules ...string) func(*world) {
		return func(w *world) {
			for _, rule := range rules {
				w.guard(rule)
			}
		}
	}
	const blocks = "blocker admission-rule gate"
	play(t, []scene{
		{"the old version alone blocks", guards("batch v1beta1 cronjobs CREATE"), blocks, says("matches CREATE cronjobs at no version")},
		{"both versions pass", guards("batch v1beta1,v1 cronjobs CREATE"), "", nil},
		{"any version passes", guards("* * */* *"), "", nil},
		{"a second rule covers for it", guards("batch v1beta1 cronjobs/* CREATE", "batch v1 cronjobs *"), "", nil},
		{"but not for another operation", guards("batch v1beta1 * *", "batch v1 cronjobs CREATE,UPDATE"), blocks,
			says("matches DELETE cronjobs at")},
		{"a subresource that does not exist was never guarded", guards("batch v1beta1 */scale UPDATE"), "", nil},
		{"one that exists was", func(w *world) {
			w.Now.Resources[api(oldJobs).ResourceID()].Versions[1].Subresources = []string{"status"}
			w.guard("batch v1beta1 */status UPDATE")
		}, blocks, says("UPDATE cronjobs/status")},
		{"a rule that matches nothing today passes", guards("extensions v1beta1 ingresses CREATE"), "", nil},
		{"a kind with no successor needs no guard", guards("policy v1beta1 podsecuritypolicies CREATE"), "", nil},
		{"any version of a group that the kind leaves blocks", func(w *world) {
			w.on(21)
			w.guard("extensions * ingresses CREATE")
		}, blocks, says("Add networking.k8s.io/v1")},
		{"a lost exclusion blocks", func(w *world) { w.guard("batch v1beta1 cronjobs *").Excludes = true }, blocks,
			says("starts to apply")},
		{"the chart's own webhook is exempt", func(w *world) {
			w.installs("v1*")
			w.Target.Chart = []snapshot.Manifest{manifest("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "gate")}
			w.guard("example.com v1beta1 widgets CREATE")
		}, "info admission-rule gate", nil},
	})
}

func TestNewCRDs(t *testing.T) {
	const crd = " widgets.example.com"
	stored := func(today *snapshot.Resource, stored []string, next ...string) func(*world) {
		return func(w *world) {
			today.CRD.StoredVersions = stored
			w.Now.Install(today)
			w.installs(next...)
		}
	}
	both := []string{"v1", "v1beta1"}
	superseded := func(next ...string) func(*world) {
		return func(w *world) {
			w.installs(next...)
			w.object(oldWidgets, "a", wrote("app", "example.com/v1beta1", 2*day), wrote("app", "example.com/v1", day))
		}
	}
	schema := func(w *world, version *snapshot.Version, kind string) {
		text := []byte(`{"type":"object","properties":{"size":{"type":"` + kind + `"}}}`)
		version.Schema = snapshot.DigestOf(text)
		w.Schemas.(snapshot.Schemas)[version.Schema] = text
	}
	play(t, []scene{
		{"a dropped stored version blocks", stored(widgets("v1*", "v1beta1"), both, "v1*"), "blocker stored-version" + crd,
			says("kubectl get widgets.v1.example.com", `{"storedVersions":["v1"]}`, "!jq")},
		{"one that is only switched off passes", stored(widgets("v1*", "v1beta1"), both, "v1*", "v1beta1-"), "", nil},
		{"a dropped version that was never stored passes", stored(widgets("v1*", "v1beta1"), both[:1], "v1*"), "", nil},
		{"a dropped storage version is moved first", stored(widgets("v1", "v1beta1*"), both[1:], "v1*"),
			"blocker stored-version" + crd, says("1. Make v1 the storage version")},
		{"with no version in common a release between is needed", stored(widgets("v1beta1*"), nil, "v1*"),
			"blocker stored-version" + crd, says("serves both v1beta1 and v1", "!kubectl")},
		{"even a superseded entry at a dropped version blocks", superseded("v1*"), "blocker managed-fields a, info object-written a", nil},
		{"one at a version switched off does not", superseded("v1*", "v1beta1-"), "info object-written a", nil},
		{"a breaking schema change warns", func(w *world) {
			w.Now.Install(widgets("v1*"))
			w.installs("v1*")
			schema(w, &w.Now.Resources[api(oldWidgets).ResourceID()].Versions[0], "string")
			schema(w, &w.Target.CRDs[0].Versions[0], "integer")
		}, "warning schema-change" + crd, says("size")},
		{"a new version with another schema and no conversion warns", func(w *world) {
			w.Now.Install(widgets("v1*"))
			w.installs("v2", "v1*")
			schema(w, &w.Now.Resources[api(oldWidgets).ResourceID()].Versions[0], "string")
			schema(w, &w.Target.CRDs[0].Versions[1], "string")
			schema(w, &w.Target.CRDs[0].Versions[0], "integer")
		}, "warning no-conversion" + crd + ", info migration" + crd, nil},
		{"a CRD near a limit warns", func(w *world) {
			w.installs("v1*")
			w.Target.CRDs[0].CRD.AppliedBytes = 250 << 10
		}, "warning crd-size" + crd, says("--server-side")},
		{"a failing conversion webhook warns", func(w *world) {
			w.Now.Resources[api(oldWidgets).ResourceID()].CRD.Conversion = "Webhook"
			w.Evidence.Scan.Lists = []snapshot.ObjectList{{ResourceID: api(oldWidgets).ResourceID(), Problem: "no answer in time"}}
		}, "warning conversion-webhook" + crd, nil},
	})
}

func TestLike(t *testing.T) {
	like := func(crds ...*snapshot.Resource) func(*world) {
		return func(w *world) {
			other := newWorld()
			other.on(25)
			delete(other.Now.Resources, api(oldWidgets).ResourceID())
			other.Now.Install(crds...)
			w.Target = Target{Like: &other.Now, LikeName: "staging"}
			w.call("ci jobs/1", snapshot.List, oldJobs, day)
			w.call("ci widgets/1", snapshot.List, oldWidgets, day)
		}
	}
	play(t, []scene{
		{"a CRD in common is as it is there", like(widgets("v1*")), "blocker client-calls jobs, blocker client-calls widgets", nil},
		{"a CRD that the other lacks stays", like(), "blocker client-calls jobs", nil},
	})
}
