package readiness

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"recorder/snapshot"
)

// StoredVersion is the name of a rule.
const StoredVersion Rule = "stored-version"

var storedVersionRule = rule{StoredVersion, "A CRD drops a version in which objects may still be stored", findStoredVersion}

// findStoredVersion finds the CRDs that the API server will refuse to update, because the
// new definition drops a version in which etcd may still hold objects.
func findStoredVersion(x *index) result {
	var findings []Finding
	for id, resource := range x.Now.Resources {
		next := x.upgrade.Future.Resources[id]
		if resource.CRD == nil || next == nil || next.CRD == nil {
			continue
		}
		stored := storedVersions(resource)
		for _, version := range stored {
			if next.Lists(version) {
				continue
			}
			f := x.upgrade.finding(StoredVersion, id.At(version), "")
			f.Message = "Dropped from the new CRD while objects may be stored in it: the API server refuses the new CRD."
			f.aboutCRD(x.objects, id)
			f.Evidence = []Fact{{Source: snapshot.SourceDiscovery, Detail: "status.storedVersions is " + strings.Join(stored, ", ")}}
			f.Steps = storageMigration(resource, next)
			findings = append(findings, f)
		}
	}
	return result{findings: findings}
}

// storagePatch is a jq program that turns a CRD into the patch that makes $v its storage version.
const storagePatch = `.spec.versions | to_entries | ` +
	`map({op: "replace", path: "/spec/versions/\(.key)/storage", value: (.value.name == $v)})`

// touchAll sends an empty patch to each object. It names a version that lasts, or
// these calls would be the next finding.
func touchAll(resource, next *snapshot.Resource) string {
	name := resource.String()
	served := resource.Served()
	if i := slices.IndexFunc(served, func(version string) bool { return next.Version(version).Served }); i >= 0 {
		name = resource.Name + "." + served[i] + "." + resource.Group
	}
	const eachName = `jsonpath={range .items[*]}{.metadata.name} --namespace={.metadata.namespace}{"\n"}{end}`
	return command("kubectl", "get", name, "-A", "-o", eachName) +
		" | " + command("xargs", "-r", "-L1", "kubectl", "patch", name, "--type=merge", "-p", "{}")
}

// storageMigration moves every object to a version that both definitions list.
func storageMigration(resource, next *snapshot.Resource) []Step {
	crd := snapshot.ObjectName{Name: resource.String()}
	var steps []Step
	keep := resource.Storage()
	if !next.Lists(keep) {
		shared := slices.DeleteFunc(resource.Served(), func(version string) bool { return !next.Lists(version) })
		if len(shared) == 0 {
			do := fmt.Sprintf("First install a release whose CRD lists both %s and %s, then run this report again.", keep, next.Storage())
			return []Step{{Do: do}}
		}
		keep = shared[0]
		steps = append(steps, Step{
			Do: fmt.Sprintf("Make %s the storage version, by a release that does so or by hand (needs jq):", keep),
			Run: kubectl("patch", crds, crd, "--type=json", "-p") + ` "$(` + kubectl("get", crds, crd, "-o", "json") + " | " +
				command("jq", "--arg", "v", keep, storagePatch) + `)"`,
		})
	}
	status, _ := json.Marshal(map[string]map[string][]string{"status": {"storedVersions": {keep}}}) // strings always encode
	return append(steps,
		Step{
			Do:  fmt.Sprintf("Write every object once, so that etcd holds it as %s:", keep),
			Run: touchAll(resource, next),
		},
		Step{
			Do:  "If every write succeeded, record that, then install the new CRDs:",
			Run: kubectl("patch", crds, crd, "--subresource=status", "--type=merge", "-p", string(status)),
		})
}
