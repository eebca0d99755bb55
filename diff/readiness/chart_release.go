package readiness

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"recorder/snapshot"
)

const (
	// NameRelease is the remedy for a chart that could be that of several Helm releases, or of none.
	NameRelease snapshot.Remedy = "name-release"
	// GiveValues is that for a chart which was rendered without the values of its release.
	GiveValues snapshot.Remedy = "give-values"
)

// chartUpgrade is a chart of the target, and the Helm release that it upgrades.
type chartUpgrade struct {
	release   *snapshot.HelmRelease
	manifests []snapshot.Manifest
	// held are the CRDs that the release manages today, and templated those that it will afterwards.
	held, templated map[snapshot.ResourceID]bool
}

// chartUpgrades has one for each chart whose release is certain.
type chartUpgrades struct {
	all []chartUpgrade
	// possible pairs each other chart with the releases that hold some of its CRDs.
	possible []chartUpgrade
	gaps     []snapshot.Coverage
}

// matchCharts finds the release of each chart among the target's manifests.
func matchCharts(target Target, releases []snapshot.HelmRelease) chartUpgrades {
	byChart := map[string][]snapshot.Manifest{}
	for _, manifest := range target.Chart {
		if !manifest.ChartFile.InCRDs() && len(manifest.Hooks) == 0 {
			byChart[manifest.ChartFile.Chart()] = append(byChart[manifest.ChartFile.Chart()], manifest)
		}
	}
	var upgrades chartUpgrades
	for _, name := range slices.Sorted(maps.Keys(chartNames(target.Chart))) {
		switch candidates := releasesOf(name, byChart[name], releases, target.HelmRelease); len(candidates) {
		case 0:
			upgrades.possible = append(upgrades.possible, possibleUpgrades(name, byChart[name], releases)...)
		case 1:
			upgrades.all = append(upgrades.all, newChartUpgrade(candidates[0], byChart[name]))
			if candidates[0].HasValues && target.rendersByDefaults(name) {
				upgrades.gaps = append(upgrades.gaps, valuesGap(candidates[0]))
			}
		default:
			upgrades.gaps = append(upgrades.gaps, releaseGap("the chart could be that of "+releaseNames(candidates)))
		}
	}
	asked := func(upgrade chartUpgrade) bool { return upgrade.release.ObjectName == target.HelmRelease }
	if target.HelmRelease.Name != "" && !slices.ContainsFunc(upgrades.all, asked) {
		detail := fmt.Sprintf("found no Helm release %s that this chart upgrades", target.HelmRelease)
		upgrades.gaps = append(upgrades.gaps, releaseGap(detail))
	}
	return upgrades
}

// possibleUpgrades are for a chart that was renamed along with its objects, or is a subchart in its release.
func possibleUpgrades(chart string, manifests []snapshot.Manifest, releases []snapshot.HelmRelease) []chartUpgrade {
	var possible []chartUpgrade
	for i := range releases {
		fit := fitOf(manifests, &releases[i])
		// Format 1 has no chart names, which alone tell a chart of CRDs from a file of them.
		mayBeOfCRDs := chart != "" && releases[i].Chart == "" && fit.objects == 0
		if fit.sharedCRDs > 0 && (!fit.onlyCRDs || mayBeOfCRDs) {
			possible = append(possible, newChartUpgrade(&releases[i], manifests))
		}
	}
	return possible
}

// UpgradesOneOf reports whether the target may be the chart of one of the releases.
func (t Target) UpgradesOneOf(releases []snapshot.HelmRelease) bool {
	upgrades := matchCharts(t, releases)
	return len(upgrades.all)+len(upgrades.possible) > 0
}

// chartNames has an empty name for the manifests that do not say where they came from.
func chartNames(manifests []snapshot.Manifest) map[string]bool {
	names := map[string]bool{}
	for _, manifest := range manifests {
		names[manifest.ChartFile.Chart()] = true
	}
	return names
}

func releaseGap(detail string) snapshot.Coverage {
	return snapshot.Coverage{Source: "release", State: snapshot.Partial, Detail: detail, Remedy: NameRelease}
}

func (t Target) rendersByDefaults(chart string) bool {
	return slices.ContainsFunc(t.Rendered, func(rendered snapshot.Chart) bool { return rendered.Name == chart && rendered.ByDefaults })
}

// valuesGap exists because the values are never read: they hold secrets, which a chart could put into the names of its objects.
func valuesGap(release *snapshot.HelmRelease) snapshot.Coverage {
	gap := releaseGap(fmt.Sprintf("%s has values of its own, and the chart was rendered with none", release))
	gap.Remedy = GiveValues
	return gap
}

func releaseNames(releases []*snapshot.HelmRelease) string {
	var names []string
	for _, release := range releases {
		names = append(names, release.String())
	}
	return snapshot.Abridge(names, 4)
}

// releasesOf lists the releases that a chart fits best. The one that was asked for comes before any other.
func releasesOf(
	chart string, manifests []snapshot.Manifest, releases []snapshot.HelmRelease, asked snapshot.ObjectName,
) []*snapshot.HelmRelease {
	var best []*snapshot.HelmRelease
	var bestFit fit
	for i := range releases {
		release := &releases[i]
		this := fitOf(manifests, release)
		sameChart := chart != "" && release.Chart == chart
		switch {
		case this.onlyCRDs && (this.objects > 0 || !sameChart):
			// A project's file of CRDs is often cut from its chart, comments and all, and is applied without Helm.
		case release.ObjectName == asked && (sameChart || this.sharedObjects+this.sharedCRDs > 0):
			return []*snapshot.HelmRelease{release}
		case !sameChart && 2*this.sharedObjects <= this.objects:
			// A chart may be renamed, but one that shares a few objects is more likely a subchart there.
		case best == nil || this.compare(bestFit) > 0:
			best, bestFit = []*snapshot.HelmRelease{release}, this
		case this.compare(bestFit) == 0:
			best = append(best, release)
		}
	}
	return best
}

// fit is how much of a release a chart holds too.
type fit struct {
	// objects and sharedObjects count the release's, without CRDs.
	objects, sharedObjects, sharedCRDs int
	// onlyCRDs is set if the chart has nothing but CRDs.
	onlyCRDs bool
}

func fitOf(manifests []snapshot.Manifest, release *snapshot.HelmRelease) fit {
	// A chart is often rendered with no regard for the namespace, so only kinds and names count.
	type object struct{ kind, name string }
	inChart := map[object]bool{}
	f := fit{onlyCRDs: true}
	for _, manifest := range manifests {
		inChart[object{manifest.Kind, manifest.Name}] = true
		f.onlyCRDs = f.onlyCRDs && manifest.IsCRD()
	}
	for _, manifest := range release.Manifests {
		shared := inChart[object{manifest.Kind, manifest.Name}]
		switch {
		case len(manifest.Hooks) > 0:
		case manifest.IsCRD() && shared:
			f.sharedCRDs++
		case manifest.IsCRD():
		case shared:
			f.objects++
			f.sharedObjects++
		default:
			f.objects++
		}
	}
	return f
}

func (f fit) compare(other fit) int {
	return cmp.Or(cmp.Compare(f.sharedObjects, other.sharedObjects), cmp.Compare(f.sharedCRDs, other.sharedCRDs))
}

func newChartUpgrade(release *snapshot.HelmRelease, manifests []snapshot.Manifest) chartUpgrade {
	upgrade := chartUpgrade{
		release: release, manifests: manifests,
		held: map[snapshot.ResourceID]bool{}, templated: map[snapshot.ResourceID]bool{},
	}
	for _, manifest := range release.Manifests {
		if manifest.IsCRD() && len(manifest.Hooks) == 0 {
			upgrade.held[snapshot.ParseResourceID(manifest.Name)] = true
		}
	}
	for _, manifest := range manifests {
		// A CRD that does not say where it came from is taken to stay where it is.
		if id := snapshot.ParseResourceID(manifest.Name); manifest.IsCRD() && (manifest.ChartFile != "" || upgrade.held[id]) {
			upgrade.templated[id] = true
		}
	}
	return upgrade
}

// shipped are the CRDs of the release's chart today, in its templates or in crds/.
func (u chartUpgrade) shipped() map[snapshot.ResourceID]bool {
	shipped := maps.Clone(u.held)
	for _, name := range u.release.CRDsFolder {
		shipped[snapshot.ParseResourceID(name)] = true
	}
	return shipped
}

// drops reports whether the CRD leaves the release, and so is deleted unless it is marked to be kept.
func (u chartUpgrade) drops(id snapshot.ResourceID) bool { return u.held[id] && !u.templated[id] }

// changes reports whether Helm itself replaces or deletes the CRD, which it does after it has mapped both manifests.
func (u chartUpgrade) changes(id snapshot.ResourceID) bool { return u.held[id] || u.templated[id] }

// of finds the upgrade of a release.
func (us chartUpgrades) of(release snapshot.ObjectName) (chartUpgrade, bool) {
	for _, upgrade := range us.all {
		if upgrade.release.ObjectName == release {
			return upgrade, true
		}
	}
	return chartUpgrade{}, false
}

func (us chartUpgrades) drop(id snapshot.ResourceID) bool {
	return slices.ContainsFunc(us.all, func(upgrade chartUpgrade) bool { return upgrade.drops(id) })
}

// deleteFrom takes the CRDs off a future surface that Helm is known to delete, and that nothing puts back.
func (us chartUpgrades) deleteFrom(future snapshot.Surface, target Target, lists []snapshot.ObjectList) {
	groups := map[string]bool{}
	for _, list := range lists {
		if list.ResourceID != crds {
			continue
		}
		for _, crd := range list.Objects {
			id := snapshot.ParseResourceID(crd.Name)
			if us.drop(id) && !crd.Helm.Kept && !target.brings(id) {
				delete(future.Resources, id)
				groups[id.Group] = true
			}
		}
	}
	future.Regroup(groups)
}

// title names a target with the releases that it upgrades, and the charts that they have today.
func (us chartUpgrades) title(target Target) string {
	var releases []string
	for _, upgrade := range us.all {
		name := subjectOf(upgrade.release)
		if upgrade.release.Chart != "" {
			name += fmt.Sprintf(" (now %s %s)", upgrade.release.Chart, upgrade.release.ChartVersion)
		}
		releases = append(releases, name)
	}
	if len(releases) == 0 {
		return target.String()
	}
	return target.String() + " in " + strings.Join(releases, " and ")
}

func (t Target) brings(id snapshot.ResourceID) bool {
	return slices.ContainsFunc(t.CRDs, func(crd *snapshot.Resource) bool { return crd.ResourceID == id })
}
