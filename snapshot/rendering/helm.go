package rendering

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	valueutil "helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"recorder/snapshot"
	"recorder/snapshot/files"
)

// chartJob is one chart to render.
type chartJob struct {
	// Path is a resolved folder or archive.
	Path    string
	Values  [][]byte
	Cluster capabilities
	// AsUpgrade renders a chart that has a release as the upgrade of it.
	AsUpgrade bool
	// Omit are the templates to leave out, by Helm's names.
	Omit []string
}

type renderedChart struct {
	Chart snapshot.Chart
	Files []renderedFile
	Gaps  []fault
}

// renderedFile is the output of a template, or a file of crds/.
type renderedFile struct {
	Name   snapshot.ChartFile
	Source string
	Text   []byte
	// Verbatim is set if the text is that of the source. If not, Heads tell where its objects start there.
	Verbatim bool
	Heads    heads
}

// chartTemplate is a template as it was written.
type chartTemplate struct {
	source
	text string
}

// unnamed is what helm template calls a release.
var unnamed = snapshot.ObjectName{Namespace: "default", Name: "release-name"}

// render does what helm template --include-crds does.
func (j *chartJob) render(within repository, current *progress) answer {
	l := chartLoader{within: within, sources: map[*common.File]source{}, checked: map[string]bool{}}
	c, f := l.load(j.Path)
	if f != nil {
		return answer{Fault: f}
	}
	if c.Metadata.Type == "library" {
		return answer{Chart: &renderedChart{Gaps: l.gaps}}
	}
	values, err := j.valuesOf(c)
	if err != nil {
		return answer{Fault: &fault{Reason: "its values do not fit together; run helm template on it to see why"}}
	}
	result := renderedChart{
		Chart: snapshot.Chart{Name: c.Name(), Version: c.Metadata.Version, ByDefaults: len(j.Values) == 0},
		Gaps:  slices.Concat(l.gaps, j.unmet(c, len(l.gaps) > 0)),
	}
	templates := map[string]chartTemplate{}
	j.prepare(c, l.sources, templates)
	announce := func(name string) string {
		current.Store(&fault{File: templates[name].path, Template: name})
		return ""
	}
	// With no client and no DNS, lookup and getHostByName find nothing.
	renderer := engine.Engine{CustomTemplateFuncs: template.FuncMap{announcer: announce}}
	outputs, err := renderer.RenderWithContext(context.Background(), c, values)
	if err != nil {
		return answer{Fault: whyUnrendered(err, templates, current)}
	}
	for _, crd := range c.CRDObjects() {
		from := l.sources[crd.File]
		name := snapshot.ChartFile(filepath.ToSlash(crd.Filename))
		result.add(renderedFile{Name: name, Source: from.path, Text: crd.File.Data, Verbatim: !from.packed})
	}
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		if !strings.HasSuffix(name, "NOTES.txt") {
			result.add(templates[name].output(name, outputs[name]))
		}
	}
	if result.size() > maxOutput {
		return answer{Fault: &fault{Reason: tooMuchOutput}}
	}
	return answer{Chart: &result}
}

func (r *renderedChart) add(file renderedFile) {
	if len(file.Text) > 0 {
		r.Files = append(r.Files, file)
	}
}

func (r *renderedChart) size() (total int) {
	for _, file := range r.Files {
		total += len(file.Text)
	}
	return total
}

// valuesOf also takes out the subcharts that the values turn off.
func (j *chartJob) valuesOf(c *chart.Chart) (common.Values, error) {
	given := map[string]any{}
	for _, text := range j.Values {
		values, err := loader.LoadValues(bytes.NewReader(text))
		if err != nil {
			return nil, err
		}
		given = loader.MergeMaps(given, values)
	}
	if err := chartutil.ProcessDependencies(c, given); err != nil {
		return nil, err
	}
	version, err := common.ParseKubeVersion(fmt.Sprintf("v%s.0", j.Cluster.Release))
	if err != nil {
		return nil, err
	}
	cluster := common.DefaultCapabilities.Copy()
	cluster.KubeVersion, cluster.APIVersions = *version, j.Cluster.APIs
	name := cmp.Or(j.Cluster.HelmReleases[""], j.Cluster.HelmReleases[c.Name()], unnamed)
	release := common.ReleaseOptions{Name: name.Name, Namespace: name.Namespace, Revision: 1, IsInstall: true}
	if j.AsUpgrade && name != unnamed {
		release.Revision, release.IsInstall, release.IsUpgrade = 2, false, true
	}
	// To check values against their schema, Helm would fetch whatever that refers to.
	const skipSchema = true
	return valueutil.ToRenderValuesWithSchemaValidation(c, given, release, cluster, skipSchema)
}

// unmet lists what the chart asks for and lacks. A local dependency may have been reported already.
func (j *chartJob) unmet(c *chart.Chart, localReported bool) []fault {
	var gaps []fault
	allows := func(patch int) bool {
		return chartutil.IsCompatibleRange(c.Metadata.KubeVersion, fmt.Sprintf("v%s.%d", j.Cluster.Release, patch))
	}
	if c.IsRoot() && c.Metadata.KubeVersion != "" && !allows(0) && !allows(99) {
		reason := fmt.Sprintf("its kubeVersion rules out %s, so Helm would refuse it; widen that", j.Cluster.Release)
		gaps = append(gaps, fault{Reason: reason})
	}
	for _, wanted := range c.Metadata.Dependencies {
		if !hasDependency(c, wanted.Name) && (!localReported || !strings.HasPrefix(wanted.Repository, "file://")) {
			reason := fmt.Sprintf("the dependency %.100s is not in charts/, and is not fetched; run helm dependency build", wanted.Name)
			gaps = append(gaps, fault{Reason: reason})
		}
	}
	for _, sub := range c.Dependencies() {
		gaps = append(gaps, j.unmet(sub, localReported)...)
	}
	return gaps
}

// announcer is the function by which each template says that it is being rendered, so that one that never ends can be named.
const announcer = "recorderAnnounce"

// prepare gives the chart new templates that announce themselves, and collects the old ones by Helm's names.
func (j *chartJob) prepare(c *chart.Chart, sources map[*common.File]source, templates map[string]chartTemplate) {
	c.Templates = slices.Clone(c.Templates) // aliases share them
	for i, file := range c.Templates {
		name := path.Join(c.ChartFullPath(), file.Name)
		templates[name] = chartTemplate{sources[file], string(file.Data)}
		c.Templates[i] = &common.File{Name: file.Name}
		if !slices.Contains(j.Omit, name) {
			c.Templates[i].Data = fmt.Appendf(nil, "{{%s %q}}%s", announcer, name, file.Data)
		}
	}
	for _, sub := range c.Dependencies() {
		j.prepare(sub, sources, templates)
	}
}

// output cuts a template's output into documents as Helm does, which forgives a marker that runs into its next line.
func (t chartTemplate) output(name, text string) renderedFile {
	file := renderedFile{Name: snapshot.ChartFile(name), Source: t.path}
	if text == t.text && !t.packed && files.Check(name, []byte(text)) == nil {
		file.Text, file.Verbatim = []byte(text), true
		return file
	}
	documents := releaseutil.SplitManifests(text)
	order := slices.Collect(maps.Keys(documents))
	sort.Sort(releaseutil.BySplitManifestsOrder(order))
	for _, key := range order {
		file.Text = fmt.Appendf(file.Text, "---\n%s\n", documents[key])
	}
	if !t.packed {
		file.Heads = headsOf(t.text)
	}
	return file
}

var (
	// failurePlace matches the start of the engine's errors, which name a template and a line.
	failurePlace = regexp.MustCompile(`^(?:(parse|execution) error (?:at|in) \(|template: )?([^:\n]+):(\d+)(?::\d+)?(?:\): (.*))?`)
	// safeCause matches those causes that hold only words of a template.
	safeCause = regexp.MustCompile(`nil pointer evaluating [\w{} .*]+|no template "[\w./-]+"|function "\w+" not defined`)
)

func whyUnrendered(err error, templates map[string]chartTemplate, current *progress) *fault {
	f := current.fault("")
	cause := safeCause.FindString(err.Error())
	if match := failurePlace.FindStringSubmatch(err.Error()); match != nil && templates[match[2]].path != "" {
		stage, name, words := match[1], match[2], match[4]
		f.File = templates[name].path
		if !templates[name].packed {
			f.Line, _ = strconv.Atoi(match[3])
		}
		if stage == "parse" {
			f.Template = name
		}
		// The message of fail or required may be made of values. One that is written out in a template is not.
		isWritten := func(t chartTemplate) bool { return strings.Contains(t.text, words) }
		if words != "" && (stage == "parse" || slices.ContainsFunc(slices.Collect(maps.Values(templates)), isWritten)) {
			cause = words
		}
	}
	f.Reason = "the template fails; give the chart its values, or run helm template on it to see why"
	if cause != "" {
		f.Reason = fmt.Sprintf("the template fails (%.200s); give the chart its values, or mend it", cause)
	}
	return f
}
