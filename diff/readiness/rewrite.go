package readiness

import (
	"cmp"
	"slices"

	"recorder/diff/schema/impact"
	"recorder/diff/schema/server"
	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// Each fix that writes a custom resource takes it through the version of the request and the storage version.
// Without a conversion webhook, both prune what they have no field for, even if the fix is about metadata alone.

// ReadValues is the remedy of a step that is safe only if the objects' contents say so.
const ReadValues snapshot.Remedy = "read-values"

// lastingVersion is the one at which to write today's objects. If the target does not serve it, the writes are the next finding.
func (up *upgrade) lastingVersion(resource *snapshot.Resource) string {
	candidates := slices.DeleteFunc(append([]string{resource.Storage()}, resource.Served()...), func(version string) bool {
		return !resource.Version(version).Served
	})
	lasts := func(version string) bool { return up.Future.Serves(resource.At(version)) }
	current := func(version string) bool {
		return lasts(version) && !lifecycle.Deprecated(up.Future, resource.At(version))
	}
	for _, suits := range []func(string) bool{current, lasts} {
		if i := slices.IndexFunc(candidates, suits); i >= 0 {
			return candidates[i]
		}
	}
	return cmp.Or(candidates...)
}

// lastingStorage is a version that today's CRD can store and the next one lists, or empty.
func (up *upgrade) lastingStorage(resource *snapshot.Resource) string {
	next := up.Future.Resources[resource.ResourceID]
	candidates := append([]string{resource.Storage(), up.lastingVersion(resource)}, resource.Served()...)
	if i := slices.IndexFunc(candidates, next.Lists); i >= 0 {
		return candidates[i]
	}
	return ""
}

func (up *upgrade) rewriteOf(resource *snapshot.Resource) impact.Rewrite {
	return impact.NewRewrite(resource, up.lastingVersion(resource), resource.Storage(), up.lastingStorage(resource))
}

// Rewrites lists the writes that fixes may call for, and that could lose a value.
func (in *Input) Rewrites() []impact.Rewrite {
	up := newUpgrade(in.Now, in.Target.Future(in.Now), in.Evidence.Surfaces)
	orphaned := map[snapshot.ResourceID]bool{}
	for _, list := range in.Evidence.Scan.Lists {
		for i := range list.Objects {
			for _, owner := range list.Objects[i].Owners {
				orphaned[list.ResourceID] = orphaned[list.ResourceID] || up.Standing(up.apiOf(owner.Type)).Breaks()
			}
		}
	}
	var rewrites []impact.Rewrite
	for _, resource := range in.Now.Sorted() {
		next := up.Future.Resources[resource.ResourceID]
		goes := func(version snapshot.Version) bool {
			return !next.Lists(version.Name) || version.Served && !next.Version(version.Name).Served
		}
		if resource.CRD == nil || !orphaned[resource.ResourceID] && !slices.ContainsFunc(resource.Versions, goes) {
			continue
		}
		if rewrite := up.rewriteOf(resource); rewrite.MayLose() && in.NeedsContents(resource) {
			rewrites = append(rewrites, rewrite)
		}
	}
	return rewrites
}

// rewriteLosses returns the objects that a write would take a value from. It is not sure if some could not be judged.
func rewriteLosses(x *index, resource *snapshot.Resource) (losers []*impact.Affected, sure bool) {
	if resource.CRD == nil || !x.upgrade.rewriteOf(resource).MayLose() || !x.NeedsContents(resource) {
		return nil, true
	}
	contents := x.Trial.Rewrites[resource.ResourceID]
	if contents == nil {
		return nil, false
	}
	return contents.Affected, len(contents.Unread) == 0
}

var uncheckedStep = Step{
	Do:     "Its objects must be written once, which drops any value that not all of today's versions have a field for.",
	Remedy: ReadValues,
}

// losingStep stands in for a write, and has no command: none that loses a value is ever printed.
func losingStep(losers ...*impact.Affected) Step {
	var fields []string
	for _, object := range losers {
		for _, loss := range object.Losses {
			fields = append(fields, server.AnyItem(loss.Field)+" (not in "+loss.Version+")")
		}
	}
	return Step{Do: "The write that fixes this would drop " + snapshot.Abridge(distinct(fields), 3) + ". " +
		"Move or remove each such value, then judge again for the command."}
}

// editStep makes the step for an edit, at the time from which its versions are served.
func editStep(x *index, f *Finding, object liveObject, do string, edit Edit) Step {
	resource := x.Now.Resources[object.resource]
	if resource == nil { // it has gone since the scan
		return Step{Do: do}
	}
	if next := x.upgrade.Future.Resources[object.resource]; f.ReplacementPending && next.MostStable() != "" {
		version := x.upgrade.lastingVersion(resource)
		if !next.Version(version).Served {
			version = next.MostStable()
		}
		edit.Scanned = Scanned{object.Object, next.At(version), next.Kind}
		return mechanical(During, do, edit)
	}
	losers, sure := rewriteLosses(x, resource)
	at, loses := slices.BinarySearchFunc(losers, object.ObjectName, func(loser *impact.Affected, name snapshot.ObjectName) int {
		return loser.Compare(name)
	})
	switch {
	case loses:
		return losingStep(losers[at])
	case !sure:
		return uncheckedStep
	}
	edit.Scanned = Scanned{object.Object, resource.At(x.upgrade.lastingVersion(resource)), resource.Kind}
	return mechanical("", do, edit)
}
