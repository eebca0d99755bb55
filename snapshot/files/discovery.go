package files

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apidiscovery "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"recorder/snapshot"
)

// part is one document's share of a surface. One of its fields is set.
type part struct {
	Place
	crd        *CRD
	release    *snapshot.Release
	aggregated *apidiscovery.APIGroupDiscovery
	groups     []metav1.APIGroup
	resources  *metav1.APIResourceList
}

func takePart(d *Document) (part, bool, error) {
	p := part{Place: d.Place}
	var fault *fieldError
	var err error
	switch legacy := d.APIVersion.Group == ""; {
	case d.IsCRD() && !d.IsPatch():
		p.crd, err = d.installedCRD()
	case d.Kind == "APIGroupDiscovery" && d.APIVersion.Group == apidiscovery.GroupName:
		p.aggregated, fault = decode[apidiscovery.APIGroupDiscovery](d)
	case legacy && d.Kind == "APIResourceList":
		p.resources, fault = decode[metav1.APIResourceList](d)
		if fault == nil && p.resources.GroupVersion == "" {
			fault = &fieldError{d.Line, "groupVersion", "is required"}
		}
	case legacy && (d.Kind == "APIGroupList" || d.Kind == "APIGroup" || d.Kind == "APIVersions"):
		p.groups, fault = groupsOf(d)
	case d.Kind == "" && (d.has("gitVersion") && d.has("major") || d.has("serverVersion") && d.has("clientVersion")):
		p.release, fault = releaseOf(d)
	case legacy && d.Kind == "Status" && d.has("code"):
		err = d.problem("an error from the API server, saved in place of its answer; save it again")
	default:
		return p, false, nil
	}
	if fault != nil {
		err = Place{d.File, fault.line}.problem("discovery document: %v; save it again", fault)
	}
	return p, err == nil, err
}

func groupsOf(d *Document) ([]metav1.APIGroup, *fieldError) {
	switch d.Kind {
	case "APIGroupList":
		list, fault := decode[metav1.APIGroupList](d)
		if fault != nil {
			return nil, fault
		}
		return list.Groups, nil
	case "APIGroup":
		group, fault := decode[metav1.APIGroup](d)
		if fault != nil {
			return nil, fault
		}
		return []metav1.APIGroup{*group}, nil
	}
	core, fault := decode[metav1.APIVersions](d)
	if fault != nil {
		return nil, fault
	}
	var group metav1.APIGroup
	for _, name := range core.Versions {
		group.Versions = append(group.Versions, metav1.GroupVersionForDiscovery{Version: name})
	}
	return []metav1.APIGroup{group}, nil
}

// releaseOf reads the answer of /version, or the output of kubectl version.
func releaseOf(d *Document) (*snapshot.Release, *fieldError) {
	server := *d
	if d.has("serverVersion") {
		server.root = child(d.root, "serverVersion")
	}
	info, fault := decode[version.Info](&server)
	if fault != nil {
		return nil, fault
	}
	release, err := snapshot.ReleaseOf(*info)
	if err != nil {
		return nil, &fieldError{d.Line, "gitVersion", "is not a Kubernetes release"}
	}
	return &release, nil
}

// discovery holds the saved documents by what each describes, so that the order of the files does not matter.
type discovery map[string]part

// add refuses two accounts of one thing, as from two clusters saved into one folder.
func (s discovery) add(p part) error {
	switch {
	case p.release != nil:
		return s.put("the release", p)
	case p.aggregated != nil:
		return s.put(fmt.Sprintf("the aggregated discovery of group %q", p.aggregated.Name), p)
	case p.resources != nil:
		p.resources.TypeMeta = metav1.TypeMeta{}
		slices.SortFunc(p.resources.APIResources, func(a, b metav1.APIResource) int { return strings.Compare(a.Name, b.Name) })
		return s.put("the resource list of "+p.resources.GroupVersion, p)
	}
	for _, group := range p.groups {
		bare := metav1.APIGroup{Name: group.Name, Versions: group.Versions, PreferredVersion: group.PreferredVersion}
		if group.Name == "" {
			// kubectl's cache spells the core group out in full, and /api does not.
			bare = metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{{Version: "v1"}}}
		}
		what := fmt.Sprintf("the version list of group %q", group.Name)
		if err := s.put(what, part{Place: p.Place, groups: []metav1.APIGroup{bare}}); err != nil {
			return err
		}
	}
	return nil
}

func (s discovery) put(what string, p part) error {
	first, known := s[what]
	if !known {
		s[what] = p
		return nil
	}
	at := p.Place
	p.Place = first.Place
	if !reflect.DeepEqual(p, first) {
		return at.differs(what, first.Place)
	}
	return nil
}

// surface joins the documents and the CRDs. A version that is only named is unavailable, not empty.
func (s discovery) surface(crds []*snapshot.Resource) snapshot.Surface {
	surface := snapshot.NewSurface()
	var lists []*metav1.APIResourceList
	described := map[snapshot.GroupVersion]bool{}
	for _, what := range slices.Sorted(maps.Keys(s)) {
		switch p := s[what]; {
		case p.release != nil:
			surface.Release = *p.release
		case p.aggregated != nil:
			surface.AddAggregated(&apidiscovery.APIGroupDiscoveryList{Items: []apidiscovery.APIGroupDiscovery{*p.aggregated}})
			for _, v := range p.aggregated.Versions {
				gv := snapshot.GroupVersion{Group: p.aggregated.Name, Version: v.Version}
				described[gv] = v.Freshness != apidiscovery.DiscoveryFreshnessStale
			}
		case p.resources != nil:
			lists = append(lists, p.resources)
		default:
			surface.AddGroup(&p.groups[0])
		}
	}
	// Where no group list gave an order of preference, the most stable version comes first.
	slices.SortStableFunc(lists, func(a, b *metav1.APIResourceList) int {
		first, second := snapshot.ParseGroupVersion(a.GroupVersion), snapshot.ParseGroupVersion(b.GroupVersion)
		return snapshot.CompareVersions(first.Version, second.Version)
	})
	for _, list := range lists {
		surface.AddResources(list)
		described[snapshot.ParseGroupVersion(list.GroupVersion)] = true
	}
	for _, crd := range crds {
		for _, v := range crd.Served() {
			described[crd.At(v).GroupVersion()] = true
		}
	}
	named := maps.Clone(surface.Groups)
	surface.Install(crds...)
	for name, group := range named {
		for _, v := range group.Versions {
			if gv := (snapshot.GroupVersion{Group: name, Version: v}); !described[gv] {
				surface.MarkUnavailable(gv)
			}
		}
	}
	return surface
}

func unread(surface snapshot.Surface) []string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(surface.Groups)) {
		for _, v := range surface.Groups[name].Unavailable {
			gv, prefix := snapshot.GroupVersion{Group: name, Version: v}, "/apis/"
			if name == "" {
				prefix = "/api/"
			}
			const unlisted = "%s: the files do not list its resources; add the answer of kubectl get --raw %s%s"
			lines = append(lines, fmt.Sprintf(unlisted, gv, prefix, gv))
		}
	}
	return lines
}
