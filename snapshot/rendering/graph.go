package rendering

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"recorder/snapshot/files"
)

// graph is the kustomizations that were found, and those that they include.
type graph struct {
	run *run
	// nodes are keyed by their resolved folders.
	nodes map[string]*node
	// roots are the nodes that no other includes.
	roots []*node
	// patchFolders are those from which a kustomization takes a patch.
	patchFolders map[string]bool
}

// node is one kustomization.
type node struct {
	file   files.File
	folder string
	text   []byte
	// resources are the resolved files of manifests that it names, and bases the folders.
	resources []string
	bases     []*node
	// settings are the folders that hold the settings of its generators and transformers.
	settings []*node
	// gaps are the entries that cannot be followed. With any, pruned is the kustomization without them.
	gaps   []files.Problem
	pruned []byte

	// broken is set if the file does not decode, and idle if it names no file and so says nothing of its folder.
	broken, idle, component bool
	open, included          bool
}

func (r *run) graphOf(found []files.File) *graph {
	g := &graph{run: r, nodes: map[string]*node{}, patchFolders: map[string]bool{}}
	var candidates []*node
	for _, file := range found {
		if slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(file.Name)) {
			if n := g.load(file, files.RealPath(filepath.Dir(file.Name))); n != nil && n.file.Resolved == file.Resolved {
				candidates = append(candidates, n)
			}
		}
	}
	g.roots = slices.DeleteFunc(candidates, func(n *node) bool { return n.included || n.idle })
	return g
}

// load returns the kustomization of a folder, or nil if the file is something else, such as Flux's kind of that name.
func (g *graph) load(file files.File, folder string) *node {
	if n := g.nodes[folder]; n != nil {
		return n
	}
	text, err := files.ReadFile(file.Name)
	// This parse holds the text to the limits, which kustomize's own does not.
	objects, problems := files.Parse(text, func(d *files.Document) (struct{}, bool, error) { return struct{}{}, d.IsObject(), nil })
	if len(objects) > 0 {
		return nil
	}
	n := &node{file: file, folder: folder, text: text}
	g.nodes[folder] = n
	var k types.Kustomization
	switch {
	case err != nil:
		n.gaps = []files.Problem{{File: file.Name, Reason: "cannot be read; check its size, and that you may read it"}}
	case len(problems) > 0:
		n.gaps = []files.Problem{{File: file.Name, Line: problems[0].Line, Reason: problems[0].Reason}}
	default:
		if err := k.Unmarshal(text); err != nil {
			n.gaps = []files.Problem{{File: file.Name, Reason: invalidKustomization(err)}}
		}
	}
	n.broken = len(n.gaps) > 0
	if !n.broken {
		k.FixKustomization()
		g.follow(n, &k)
	}
	return n
}

var unknownField = regexp.MustCompile(`unknown field "\w{1,60}"`)

func invalidKustomization(err error) string {
	if field := unknownField.FindString(err.Error()); field != "" {
		return "not a valid kustomization (" + field + "); mend it"
	}
	return "not a valid kustomization; run kustomize build on its folder to see why"
}

// follow visits every entry that names a file or a folder, and drops those that lead nowhere.
func (g *graph) follow(n *node, k *types.Kustomization) {
	n.open, n.idle, n.component = true, true, k.Kind == types.ComponentKind
	defer func() { n.open = false }()
	lost := func(use use) func(string) bool {
		return func(entry string) bool { return !g.enter(n, entry, use) }
	}
	k.Resources = slices.DeleteFunc(k.Resources, lost(asResource))
	k.Components = slices.DeleteFunc(k.Components, lost(asResource))
	for _, list := range []*[]string{&k.Generators, &k.Transformers, &k.Validators, &k.Configurations, &k.Crds} {
		*list = slices.DeleteFunc(*list, lost(asSettings))
	}
	for _, list := range []*[]types.Patch{&k.Patches, &k.PatchesJson6902} { //nolint:staticcheck // kustomize still reads these
		*list = slices.DeleteFunc(*list, func(p types.Patch) bool { return lost(asPatch)(p.Path) })
	}
	merged := &k.PatchesStrategicMerge //nolint:staticcheck // and these
	*merged = slices.DeleteFunc(*merged, func(p types.PatchStrategicMerge) bool { return lost(asPatch)(string(p)) })
	k.Replacements = slices.DeleteFunc(k.Replacements, func(r types.ReplacementField) bool { return lost(asSettings)(r.Path) })
	for _, sources := range generatorSources(k) {
		sources.EnvSources = slices.DeleteFunc(sources.EnvSources, lost(asSettings))
		sources.FileSources = slices.DeleteFunc(sources.FileSources, func(entry string) bool {
			return lost(asSettings)(entry[strings.Index(entry, "=")+1:])
		})
	}
	for _, chart := range k.HelmCharts {
		n.idle = false
		n.gap(chart.Name, "a chart for the helm program, which is not run; pipe kustomize build --enable-helm in")
	}
	if len(n.gaps) > 0 {
		k.HelmCharts = nil
		k.MetaData = &types.ObjectMeta{Name: "pruned"} // kustomize refuses a file with nothing left in it
		n.pruned, _ = json.Marshal(k)                  // it came from JSON
	}
}

func generatorSources(k *types.Kustomization) []*types.KvPairSources {
	var all []*types.KvPairSources
	for i := range k.ConfigMapGenerator {
		all = append(all, &k.ConfigMapGenerator[i].KvPairSources)
	}
	for i := range k.SecretGenerator {
		all = append(all, &k.SecretGenerator[i].KvPairSources)
	}
	return all
}

// use is what a kustomization names a file for.
type use int

const (
	asResource use = iota
	asPatch
	asSettings
)

// remoteEntry matches what kustomize fetches or clones.
var remoteEntry = regexp.MustCompile(`(?i)^(git::|[a-z+]+://|github\.com[/:]|[\w-]+@)`)

// enter follows one entry, and reports whether kustomize can too.
func (g *graph) enter(n *node, entry string, use use) bool {
	if inline := strings.Contains(entry, "\n") || strings.Contains(entry, ": ") || strings.HasPrefix(entry, "{"); inline || entry == "" {
		return true
	}
	n.idle = false
	path := entry
	if !filepath.IsAbs(path) {
		path = filepath.Join(n.folder, entry)
	}
	path = files.RealPath(path)
	info, err := os.Stat(path)
	switch {
	case remoteEntry.MatchString(entry) && (err != nil || info.IsDir() || strings.Contains(entry, "://")):
		return n.gap(entry, "remote, and is not fetched; copy it into the repository, or pipe kustomize build in")
	case !g.run.repository.holds(path):
		return n.gap(entry, outsideRepository)
	case err != nil || !info.IsDir() && !info.Mode().IsRegular():
		return n.gap(entry, "missing; add it, or take the entry out")
	case info.IsDir():
		return g.include(n, entry, path, use)
	case use == asResource:
		n.resources = append(n.resources, path)
	case use == asPatch:
		g.patchFolders[filepath.Dir(path)] = true
	}
	g.run.take(path)
	return true
}

func (g *graph) include(n *node, entry, folder string, use use) bool {
	var base *node
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		path := files.RealPath(filepath.Join(folder, name))
		if base == nil && isFile(path) && g.run.repository.holds(path) {
			base = g.load(files.File{Name: g.run.nameOf(path, n.file), Resolved: path}, folder)
		}
	}
	switch {
	case base == nil:
		return n.gap(entry, "a folder with no kustomization; add one, or name its files")
	case base.open:
		return n.gap(entry, "part of a cycle of kustomizations; take one of its entries out")
	case base.broken:
		n.gaps = append(n.gaps, base.gaps...)
		return false
	case use == asResource:
		n.bases = append(n.bases, base)
	default:
		n.settings = append(n.settings, base)
	}
	base.included = true
	g.run.take(base.file.Resolved)
	return true
}

// secretsOfURL matches the parts of an address that may hold a token.
var secretsOfURL = regexp.MustCompile(`(//)[^/]*@|\?.*`)

// gap notes an entry that cannot be followed, and returns false.
func (n *node) gap(entry, is string) bool {
	problem := files.Problem{File: n.file.Name, Reason: fmt.Sprintf("%.200s is %s", secretsOfURL.ReplaceAllString(entry, "$1"), is)}
	number := 0
	for line := range bytes.Lines(n.text) {
		number++
		if content, _, _ := bytes.Cut(line, []byte("#")); bytes.Contains(content, []byte(entry)) {
			problem.Line = number
			break
		}
	}
	n.gaps = append(n.gaps, problem)
	return false
}

// leavesUnused reports whether a file that no kustomization names is still in the keeping of one. The folder of a
// kustomization is only ever built, but one below it may be applied by itself, unless it is for patches.
func (g *graph) leavesUnused(file files.File) bool {
	folder := filepath.Dir(file.Resolved)
	owner := nearest(folder, func(dir string) bool { return g.nodes[dir] != nil })
	if n := g.nodes[owner]; n == nil || n.broken || n.idle {
		return false
	}
	below := strings.TrimPrefix(file.Resolved, owner)
	return folder == owner || g.patchFolders[folder] || strings.Contains(strings.ToLower(below), "patch")
}
