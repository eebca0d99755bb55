package readiness

import (
	"recorder/snapshot"
	"recorder/snapshot/catalog"
	"recorder/snapshot/lifecycle"
)

// Staying gives served APIs that neither the target nor any known release puts at risk.
// No rule asks when exactly those were called. With builtInOnly it leaves out all CRDs.
func (t Target) Staying(now snapshot.Surface, builtInOnly bool) map[snapshot.API]bool {
	known := map[string]bool{}
	for _, operator := range catalog.Operators() {
		for _, kind := range operator.Kinds {
			known[kind.Group] = true
		}
	}
	future, staying := t.Future(now), map[snapshot.API]bool{}
	for id, resource := range now.Resources {
		for _, version := range resource.Served() {
			api := id.At(version)
			if !future.Serves(api) {
				continue
			}
			if entry, builtIn := lifecycle.Of(api); builtIn {
				staying[api] = snapshot.IsGA(version) && entry.Deprecated == 0 && entry.Removed == 0
			} else {
				staying[api] = resource.CRD != nil && !builtInOnly && !known[id.Group] && !lifecycle.Deprecated(future, api)
			}
		}
	}
	return staying
}
