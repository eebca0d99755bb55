package readiness

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"recorder/snapshot"
)

// narrow drops what the user is not asking about. What could be anyone's, or anywhere, stays.
func (p Policy) narrow(findings []Finding) []Finding {
	excluded := glob(p.Exclude...)
	return slices.DeleteFunc(findings, func(f Finding) bool {
		return !p.inNamespaces(&f) || !p.ofOwners(&f) || excluded(&f)
	})
}

func (p Policy) inNamespaces(f *Finding) bool {
	asked := func(namespace string) bool { return slices.Contains(p.Namespaces, namespace) }
	unplacedManifest := f.File != "" && f.Namespace == ""
	anywhere := f.anyNamespace || unplacedManifest || f.Rule == UnattributedCalls
	return len(p.Namespaces) == 0 || anywhere || asked(f.Namespace) || slices.ContainsFunc(f.reach, asked)
}

func (p Policy) ofOwners(f *Finding) bool {
	concerned := func(owner string) bool { return owner == f.Owner || f.objectOwners[owner] }
	return len(p.Owners) == 0 || f.anyOwner || f.Rule == UnattributedCalls || slices.ContainsFunc(p.Owners, concerned)
}

// addReach notes the namespaces that calls went to. Where those are not all known, they may have gone to any.
func (f *Finding) addReach(up *upgrade, calls snapshot.BuildCalls) {
	if resource := up.Now.Resources[calls.API.ResourceID()]; resource != nil && !resource.Namespaced {
		return
	}
	for _, touch := range slices.Concat(calls.Touched, calls.Listed) {
		f.reach = append(f.reach, touch.Namespace)
	}
	listsAll := calls.Verbs&snapshot.OnCollections != 0 && (len(calls.Listed) == 0 || calls.Listed[0].Namespace == "")
	touchesUnknown := calls.MoreTouched || calls.Verbs&^snapshot.OnCollections != 0 && len(calls.Touched) == 0
	f.anyNamespace = f.anyNamespace || listsAll || touchesUnknown
}

func (p Policy) scope() string {
	var parts []string
	for _, part := range []struct {
		name   string
		values []string
	}{{"namespace", p.Namespaces}, {"owner", p.Owners}, {"excluding", p.Exclude}} {
		if len(part.values) > 0 {
			parts = append(parts, part.name+" "+strings.Join(part.values, ", "))
		}
	}
	return strings.Join(parts, "; ")
}

// scopeGaps names the namespaces and owners asked for that nothing has: a misspelt
// one has no findings, and would pass for ready. findings are those before narrowing.
func scopeGaps(x *index, findings []Finding) []snapshot.Coverage {
	var gaps []snapshot.Coverage
	add := func(remedy snapshot.Remedy, detail string) {
		gaps = append(gaps, snapshot.Coverage{Source: "scope", State: snapshot.Partial, Remedy: remedy, Detail: detail})
	}
	if unknown := unknownNamespaces(x, findings); len(unknown) > 0 {
		add(CheckNamespace, "what was read shows no namespace "+strings.Join(unknown, " or "))
	}
	if len(x.Policy.Owners) == 0 {
		return gaps
	}
	label, owners := x.Policy.OwnerLabel, map[string]bool{}
	for _, labels := range allLabels(x, findings) {
		owners[labels.Get(label)] = true
	}
	delete(owners, "")
	switch unknown := without(x.Policy.Owners, owners); {
	case len(owners) == 0:
		add(CheckOwnerLabel, fmt.Sprintf("nothing that was read has the label %q, which names an owner", label))
	case len(unknown) > 0:
		add(CheckOwner, fmt.Sprintf("nothing that was read has the label %s=%s, only %s",
			label, strings.Join(unknown, " or "), snapshot.Abridge(slices.Sorted(maps.Keys(owners)), 5)))
	}
	return gaps
}

func without(names []string, known map[string]bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return known[name] })
}

func unknownNamespaces(x *index, findings []Finding) []string {
	if len(x.Policy.Namespaces) == 0 {
		return nil
	}
	known := map[string]bool{}
	for _, namespace := range allNamespaces(x) {
		known[namespace] = true
	}
	delete(known, "")
	// Manifests that leave their namespace to the deployer are all kept, whichever is asked for.
	dropsNothing := !slices.ContainsFunc(findings, func(f Finding) bool { return !x.Policy.inNamespaces(&f) })
	if len(known) == 0 && len(x.Evidence.Surfaces) == 0 && len(x.Evidence.Manifests) > 0 && dropsNothing {
		return nil
	}
	return without(x.Policy.Namespaces, known)
}

// labelledNamespaces are the cluster's, and then those that manifests declare.
func labelledNamespaces(x *index) []snapshot.Namespace {
	namespaces := slices.Clip(x.Evidence.Scan.Namespaces)
	for i := range x.manifests {
		if manifest := &x.manifests[i]; manifest.Kind == "Namespace" && manifest.APIVersion.Group == "" {
			namespaces = append(namespaces, snapshot.Namespace{Name: manifest.Name, Labels: manifest.Labels})
		}
	}
	return namespaces
}

// allNamespaces lists the namespaces that anything shows to exist, with repeats.
func allNamespaces(x *index) []string {
	// A scan fails on a namespace that it is narrowed to and finds missing.
	objects, _ := x.Evidence.Scan.Records.Of(snapshot.SourceObjects)
	names := slices.Clone(objects.Scope)
	for _, namespace := range labelledNamespaces(x) {
		names = append(names, namespace.Name)
	}
	for i := range x.manifests {
		names = append(names, x.manifests[i].Namespace)
	}
	for i := range x.Evidence.Scan.Releases {
		release := &x.Evidence.Scan.Releases[i]
		names = append(names, release.Namespace)
		for j := range release.Manifests {
			names = append(names, release.Manifests[j].Namespace)
		}
	}
	for _, calls := range x.Evidence.Calls() {
		// A scan asks for the namespace that it was given, right or wrong.
		if calls.Build.Client().Agent == snapshot.OwnAgent {
			continue
		}
		if account, ok := serviceAccount(calls.Build.User); ok {
			names = append(names, account.Namespace)
		}
		for _, touch := range slices.Concat(calls.Touched, calls.Listed) {
			names = append(names, touch.Namespace)
		}
	}
	return names
}

func allLabels(x *index, findings []Finding) []snapshot.Labels {
	var all []snapshot.Labels
	for _, namespace := range labelledNamespaces(x) {
		all = append(all, namespace.Labels)
	}
	for i := range x.manifests {
		all = append(all, x.manifests[i].Labels)
	}
	for object := range x.objects.all {
		all = append(all, object.Labels)
	}
	for _, release := range x.Evidence.Scan.Releases {
		all = append(all, release.Labels)
		for i := range release.Manifests {
			all = append(all, release.Manifests[i].Labels)
		}
	}
	for i := range findings {
		all = append(all, findings[i].labels...)
	}
	return all
}
