package readiness

import (
	"slices"
	"strings"

	"recorder/snapshot"
)

// scopeGaps names the namespaces asked for that neither the cluster nor a manifest has:
// a misspelt one has no findings, and would pass for ready.
func scopeGaps(policy Policy, evidence *snapshot.Evidence) []snapshot.Coverage {
	scan := &evidence.Scan
	objects, _ := scan.Records.Of(snapshot.SourceObjects)
	if len(scan.Namespaces) == 0 || len(objects.Scope) > 0 {
		return nil
	}
	unknown := slices.DeleteFunc(slices.Clone(policy.Namespaces), func(name string) bool {
		return slices.ContainsFunc(scan.Namespaces, func(n snapshot.Namespace) bool { return n.Name == name }) ||
			slices.ContainsFunc(evidence.Manifests, func(m snapshot.Manifest) bool { return m.Namespace == name })
	})
	if len(unknown) == 0 {
		return nil
	}
	return []snapshot.Coverage{{
		Source: "scope", State: snapshot.Partial, Remedy: CheckNamespace,
		Detail: "the scan found no namespace " + strings.Join(unknown, ", "),
	}}
}
