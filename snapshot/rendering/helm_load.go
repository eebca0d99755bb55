package rendering

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"recorder/snapshot/files"
)

// chartLoader loads a chart with its local dependencies, and remembers where each of its files lies.
type chartLoader struct {
	within repository
	// sources holds the resolved path of each file. Aliases of a subchart share their files, so these outlast them.
	sources map[*common.File]source
	// open are the charts that are being loaded, and checked the folders whose links stay within the repository.
	open    []string
	checked map[string]bool
	gaps    []fault
}

// source is a file on disk. A packed one holds many of a chart's files, so their lines mean nothing in it.
type source struct {
	path   string
	packed bool
}

func (l *chartLoader) load(at string) (*chart.Chart, *fault) {
	if f := l.checkLinks(at); f != nil {
		return nil, f
	}
	c, err := loader.Load(at)
	if err != nil {
		return nil, whyUnloaded(at, err)
	}
	l.locate(c, source{at, isFile(at)})
	if isFile(at) {
		return c, nil
	}
	l.open = append(l.open, at)
	for _, dependency := range c.Metadata.Dependencies {
		if relative, local := strings.CutPrefix(dependency.Repository, "file://"); local && !hasDependency(c, dependency.Name) {
			l.addLocal(c, at, relative)
		}
	}
	l.open = l.open[:len(l.open)-1]
	return c, nil
}

func hasDependency(c *chart.Chart, name string) bool {
	return slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == name })
}

// addLocal does what helm dependency build would for a chart in another folder. One that is not there counts as missing.
func (l *chartLoader) addLocal(c *chart.Chart, folder, relative string) {
	at := relative
	if !filepath.IsAbs(at) {
		at = filepath.Join(folder, relative)
	}
	at = files.RealPath(at)
	gap := func(is string) {
		reason := fmt.Sprintf("the dependency %.200s is %s", relative, is)
		l.gaps = append(l.gaps, fault{File: filepath.Join(folder, chartFile), Reason: reason})
	}
	switch {
	case !l.within.holds(at):
		gap(outsideRepository)
	case slices.Contains(l.open, at):
		gap("part of a cycle of charts; take one of them out")
	case isFile(filepath.Join(at, chartFile)):
		if sub, f := l.load(at); f != nil {
			l.gaps = append(l.gaps, *f)
		} else {
			c.AddDependency(sub)
		}
	}
}

// checkLinks refuses a chart with a link that leaves the repository, since Helm follows any.
func (l *chartLoader) checkLinks(folder string) (found *fault) {
	if l.checked[folder] {
		return nil
	}
	l.checked[folder] = true
	// The loader reports what cannot be read.
	_ = filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || found != nil || entry.Type()&fs.ModeSymlink == 0 {
			return nil //nolint:nilerr // as above
		}
		if target := files.RealPath(name); l.within.holds(target) {
			found = l.checkLinks(target)
		} else {
			found = &fault{File: name, Reason: "a link to a file that is " + outsideRepository}
		}
		return nil
	})
	return found
}

func (l *chartLoader) locate(c *chart.Chart, from source) {
	for _, file := range slices.Concat(c.Templates, c.Files) {
		l.sources[file] = from.join(file.Name)
	}
	for _, sub := range c.Dependencies() {
		l.locate(sub, placeOfSubchart(c, sub, from))
	}
}

func (s source) join(name string) source {
	if s.packed {
		return s
	}
	return source{path: files.RealPath(filepath.Join(s.path, name))}
}

// placeOfSubchart finds the folder or archive under charts/ that a subchart came from, which need not have its name.
func placeOfSubchart(parent, sub *chart.Chart, from source) source {
	archive := chartFile
	for _, file := range parent.Raw {
		if inFolder, _ := path.Match("charts/*/"+chartFile, file.Name); inFolder && bytes.Equal(file.Data, rawFile(sub, chartFile)) {
			return from.join(path.Dir(file.Name))
		}
		if strings.HasPrefix(file.Name, "charts/"+sub.Name()+"-"+sub.Metadata.Version) || file.Name == "charts/"+sub.Name()+".tgz" {
			archive = file.Name
		}
	}
	return source{from.join(archive).path, true}
}

func rawFile(c *chart.Chart, name string) []byte {
	if at := slices.IndexFunc(c.Raw, func(f *common.File) bool { return f.Name == name }); at >= 0 {
		return c.Raw[at].Data
	}
	return nil
}

var unloadable = regexp.MustCompile(`^cannot load ([\w.]+):(?:.* line (\d+):)?`)

func whyUnloaded(at string, err error) *fault {
	f := &fault{File: source{at, isFile(at)}.join(chartFile).path, Reason: "Helm cannot load the chart; run helm lint on it to see why"}
	if match := unloadable.FindStringSubmatch(err.Error()); match != nil && !isFile(at) {
		f.File = filepath.Join(at, match[1])
		f.Line, _ = strconv.Atoi(match[2])
	}
	return f
}
