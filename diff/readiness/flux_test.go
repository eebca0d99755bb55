package readiness

import (
	"testing"

	"recorder/snapshot"
)

func TestAReleaseThatIsStoredElsewhere(t *testing.T) {
	play(t, []scene{{"has one finding, with the owner of the namespace that it deploys to", func(w *world) {
		w.Policy.OwnerLabel = "team"
		w.Evidence.Scan.Namespaces = []snapshot.Namespace{
			{Name: "flux-system", Labels: "team=platform"},
			{Name: "shop", Labels: "team=retail"},
		}
		w.release(manifest("extensions/v1beta1", "Ingress", "a"))
		w.Evidence.Scan.Releases[0].Storage = "flux-system"
		w.object("networking.k8s.io/v1 ingresses", "a", wrote("helm-controller", "extensions/v1beta1", day))
	}, "blocker helm-release till", says("shop/till retail", "till --namespace flux-system")}})
}
