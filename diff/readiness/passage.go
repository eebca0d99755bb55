package readiness

import (
	"cmp"
	"slices"

	"recorder/diff"
	"recorder/diff/schema/impact"
	"recorder/snapshot"
)

// Passage is one upgrade of several.
type Passage struct {
	Report
	// From is the surface before it, and To the one once every fix and the upgrade are made.
	From, To snapshot.Surface
	// Upgrade is the step that makes it.
	Upgrade Step
}

// Pass is Assess for an upgrade that others may follow. The name, if any, is what to call the target, and the paths
// are where its CRDs can be read again. next makes the input as it will be after the passage, with no target.
func Pass(input Input, name string, paths []string) (passage Passage, next func() Input, err error) {
	x, err := newIndex(input)
	if err != nil {
		return Passage{}, nil, err
	}
	report := applyRules(x, rules)
	to := fixedSurface(x, report.Findings)
	next = func() Input {
		after := input
		after.Now, after.Target, after.Trial = to, Target{}, impact.Trial{}
		after.Evidence = fixedEvidence(x)
		after.Evidence.Surfaces = append(slices.Clip(input.Evidence.Surfaces), to)
		return after
	}
	upgrade := upgradeStep(x, cmp.Or(name, input.Target.asRelease()), paths)
	return Passage{Report: report, From: input.Now, To: to, Upgrade: upgrade}, next, nil
}

// fixedSurface has the storage migrations made, and the CRDs still there that a fix keeps Helm from deleting.
func fixedSurface(x *index, findings []Finding) snapshot.Surface {
	surface := x.upgrade.Future.Clone()
	for id, next := range surface.Resources {
		current := x.Now.Resources[id]
		if next.CRD == nil || !slices.ContainsFunc(storedVersions(current), func(version string) bool { return !next.Lists(version) }) {
			continue
		}
		migrated := next.Clone()
		migrated.CRD.StoredVersions = distinct([]string{cmp.Or(x.upgrade.lastingStorage(current), next.Storage()), next.Storage()})
		surface.Resources[id] = migrated
	}
	for _, finding := range findings {
		for _, step := range finding.Steps {
			mark, marks := step.Action.(Mark)
			if !marks {
				continue
			}
			if id := snapshot.ParseResourceID(mark.Name); surface.Resources[id] == nil {
				surface.Install(x.Now.Resources[id])
			}
		}
	}
	return surface
}

// fixedEvidence has each use of a version that the upgrade ends at the version that its fix names.
// If a later upgrade ends that one too, the rules find it again.
func fixedEvidence(x *index) snapshot.Evidence {
	m := mover{index: x, replacements: map[snapshot.API]snapshot.GroupVersion{}}
	evidence := x.Evidence
	evidence.Tally, evidence.Manifests = m.tally(), m.manifests(evidence.Manifests)
	scan := &evidence.Scan
	scan.Lists = each(scan.Lists, m.list)
	scan.Releases = each(scan.Releases, m.release)
	scan.Admission = each(scan.Admission, m.admission)
	scan.Referrers = each(scan.Referrers, func(referrer *snapshot.Referrer) { m.moveType(&referrer.To.Type) })
	scan.Counted = slices.DeleteFunc(slices.Clone(scan.Counted), func(counted snapshot.CountedCalls) bool { return m.ends(counted.API) })
	return evidence
}

// each returns a changed copy of a slice.
func each[T any](items []T, change func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		change(&items[i])
	}
	return items
}

// mover makes fixes on a copy of the evidence.
type mover struct {
	*index
	replacements map[snapshot.API]snapshot.GroupVersion
}

// ends reports whether the upgrade's fixes end the use of an API. What is broken already is no part of an operator's upgrade.
func (m mover) ends(api snapshot.API) bool {
	standing := m.upgrade.Standing(api)
	return standing == diff.Removed || standing == diff.Gone && m.Target.Release != 0
}

// moved returns the version that a use of the API has afterwards. One with no replacement stays, and is never judged anew.
func (m mover) moved(api snapshot.API) snapshot.GroupVersion {
	to, known := m.replacements[api]
	if !known {
		to = api.GroupVersion()
		if replacement := m.upgrade.finding("", api, "").Replacement; replacement != "" && m.ends(api) {
			to = snapshot.ParseGroupVersion(replacement)
		}
		m.replacements[api] = to
	}
	return to
}

func (m mover) moveType(t *snapshot.Type) { t.APIVersion = m.moved(m.upgrade.apiOf(*t)) }

func (m mover) manifests(manifests []snapshot.Manifest) []snapshot.Manifest {
	return each(manifests, func(manifest *snapshot.Manifest) {
		m.moveType(&manifest.Type)
		manifest.References = each(manifest.References, func(reference *snapshot.Reference) { m.moveType(&reference.Type) })
		manifest.Admission = each(manifest.Admission, m.admission)
	})
}

func (m mover) release(release *snapshot.HelmRelease) {
	if upgrade, upgraded := m.releases.of(release.ObjectName); upgraded {
		release.Manifests, release.CRDsFolder = upgrade.manifests, nil
	}
	release.Manifests = m.manifests(release.Manifests)
}

func (m mover) admission(rule *snapshot.AdmissionRule) {
	for _, api := range m.upgrade.removed() {
		if slices.Contains(rule.Groups, api.Group) && slices.Contains(rule.Versions, api.Version) {
			to := m.moved(api)
			rule.Groups = distinct(append(slices.Clip(rule.Groups), to.Group))
			rule.Versions = distinct(append(slices.Clip(rule.Versions), to.Version))
		}
	}
}

func (m mover) list(list *snapshot.ObjectList) {
	list.Objects = each(list.Objects, func(object *snapshot.Object) {
		live := liveObject{object, list.ResourceID}
		if object.LastApplied.Version != "" {
			object.LastApplied = m.moved(live.at(object.LastApplied))
		}
		object.Owners = each(object.Owners, func(owner *snapshot.Owner) { m.moveType(&owner.Type) })
		object.Writes = m.writes(live)
	})
}

// writes keeps an update's old entry while its CRD lists the version, as the API server does. An apply's entry is replaced.
func (m mover) writes(object liveObject) []snapshot.Write {
	var writes []snapshot.Write
	next, dropped := m.upgrade.Future.Resources[object.resource], droppedEntries(m.upgrade, object)
	for _, write := range object.Writes {
		moved := write
		moved.APIVersion = m.moved(object.at(write.APIVersion))
		if slices.Contains(dropped, moved.APIVersion) {
			moved.APIVersion.Version = next.MostStable()
		}
		if moved != write && !write.Applied && next.Lists(write.APIVersion.Version) && next.CRD != nil {
			writes = append(writes, write)
			moved.Time = m.Evidence.Window.To
		}
		writes = append(writes, moved)
	}
	return writes
}

// tally moves the calls that a fix must move. The others on a version that ends belong to objects, or move by themselves.
func (m mover) tally() *snapshot.Tally {
	after := &snapshot.Tally{}
	if m.Evidence.Tally == nil {
		return after
	}
	after.Coverage, after.Sums = m.Evidence.Tally.Coverage, m.Evidence.Tally.Sums
	for calls := range m.Evidence.Tally.All() {
		if !m.ends(calls.API) {
			after.Of(calls.Build, calls.API).Merge(calls)
		}
	}
	for _, use := range m.calls.uses {
		to := m.moved(use.api)
		if !use.breaks() || to == use.api.GroupVersion() {
			continue
		}
		for _, calls := range use.builds {
			after.Of(calls.Build, snapshot.API{Group: to.Group, Version: to.Version, Resource: use.api.Resource}).Merge(calls.Calls)
		}
	}
	return after
}
