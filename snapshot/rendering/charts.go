package rendering

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"recorder/snapshot"
	"recorder/snapshot/files"
)

const chartFile = "Chart.yaml"

// chartSet is the charts among some files.
type chartSet struct {
	// roots are the Chart.yaml of each chart that is not part of another, and the packed charts.
	roots   []files.File
	folders map[string]bool
}

func chartsAmong(found []files.File) chartSet {
	charts := chartSet{folders: map[string]bool{}}
	for _, file := range found {
		if filepath.Base(file.Name) == chartFile {
			charts.folders[filepath.Dir(file.Name)] = true
		}
	}
	for _, file := range found {
		if isPacked(file.Name) || filepath.Base(file.Name) == chartFile && !charts.render(file) {
			charts.roots = append(charts.roots, file)
		}
	}
	return charts
}

func isPacked(name string) bool { return strings.HasSuffix(name, ".tgz") }

// holder returns the folder of the nearest chart that a file is in, or "".
func (c chartSet) holder(file files.File) string {
	return nearest(filepath.Dir(file.Name), func(dir string) bool { return c.folders[dir] })
}

// render reports whether Helm renders a file as part of a chart, its subcharts included.
func (c chartSet) render(file files.File) bool {
	isPartOfChart := func(dir string) bool {
		name, parent := filepath.Base(dir), filepath.Dir(dir)
		isSubchart := c.folders[dir] && filepath.Base(parent) == "charts" && c.folders[filepath.Dir(parent)]
		return isSubchart || c.folders[parent] && (name == "templates" || name == "crds")
	}
	return nearest(filepath.Dir(file.Name), isPartOfChart) != ""
}

// Values is a file of Helm values.
type Values struct {
	File string
	// Chart is the path of the one chart that it is for, or empty for every chart.
	Chart string
	text  []byte
	used  bool
}

// ReadValues reads and checks a file of values.
func ReadValues(file, chart string) (Values, error) {
	text, err := files.ReadFile(file)
	if err != nil {
		return Values{}, err
	}
	if err := files.Check(file, text); err != nil {
		return Values{}, err
	}
	return Values{File: file, Chart: chart, text: text}, nil
}

// Used reports whether the values went into a chart.
func (v Values) Used() bool { return v.used }

func (r *run) valuesFor(chart string) [][]byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	var texts [][]byte
	for i, values := range r.Values {
		if values.Chart == "" || files.RealPath(values.Chart) == chart {
			texts, r.Values[i].used = append(texts, values.text), true
		}
	}
	return texts
}

// capabilities are what Helm would learn from the cluster.
type capabilities struct {
	Release      snapshot.Minor
	APIs         []string
	HelmReleases map[string]snapshot.ObjectName
}

func (c capabilities) hasRelease() bool {
	for _, release := range c.HelmReleases {
		if release.Name != "" {
			return true
		}
	}
	return false
}

func (r *run) capabilities(charts chartSet) (capabilities, error) {
	if len(charts.roots) == 0 {
		return capabilities{}, nil
	}
	surface, err := r.Cluster()
	if err != nil {
		return capabilities{}, err
	}
	var apis []string
	for _, resource := range surface.Resources {
		for _, version := range resource.Served() {
			gv := resource.At(version).GroupVersion().String()
			apis = append(apis, gv, gv+"/"+resource.Kind)
		}
	}
	slices.Sort(apis)
	cluster := capabilities{Release: surface.Release.Minor, APIs: slices.Compact(apis)}
	if r.Releases != nil {
		cluster.HelmReleases, err = r.Releases()
	}
	return cluster, err
}

// A chart is rendered again without each template that fails, so many times, and so often after one passes a limit.
const (
	maxFailedTemplates  = 20
	maxEndlessTemplates = 2
)

// chart gives the objects of a chart, and fills in what chart it is.
func (r *run) chart(ctx context.Context, root files.File, cluster capabilities, identity *snapshot.Chart) files.Output {
	path := root.Resolved
	if !isPacked(root.Name) {
		path = files.RealPath(filepath.Dir(root.Name))
	}
	order := chartJob{Path: path, Values: r.valuesFor(path), Cluster: cluster, AsUpgrade: cluster.hasRelease()}
	var output files.Output
	report := func(f fault) {
		name := r.nameOf(cmp.Or(f.File, root.Resolved), root)
		output.Problems = append(output.Problems, files.Problem{File: name, Line: f.Line, Reason: f.Reason})
	}
	for endless := 0; len(order.Omit) <= maxFailedTemplates && endless < maxEndlessTemplates; {
		reply := r.ask(ctx, job{Chart: &order, Time: r.Limits.orUsual().Chart})
		if reply.Fault == nil {
			*identity = reply.Chart.Chart
			for _, gap := range reply.Chart.Gaps {
				report(gap)
			}
			output.Parts = r.partsOf(reply.Chart, root)
			return output
		}
		if order.AsUpgrade {
			// In an upgrade, many charts look their passwords up, and fail when they find none.
			order.AsUpgrade = false
			continue
		}
		report(*reply.Fault)
		if reply.Fault.Template == "" {
			return output
		}
		if reply.Fault.PastLimit {
			endless++
		}
		order.Omit = append(order.Omit, reply.Fault.Template)
	}
	report(fault{Reason: fmt.Sprintf("not judged, as %d of its templates fail; mend them", len(order.Omit))})
	return output
}

func (r *run) partsOf(chart *renderedChart, root files.File) []files.Part {
	var parts []files.Part
	for _, file := range chart.Files {
		part := files.Part{File: r.nameOf(file.Source, root), Text: file.Text, ChartFile: file.Name}
		if !file.Verbatim {
			part.SourceLine = file.Heads.lineOf
		}
		parts = append(parts, part)
	}
	return parts
}
