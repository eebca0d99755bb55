// Package rendering builds kustomizations and renders Helm charts with their makers' libraries.
//
// A pull request may supply the input, and neither library can be stopped or held to a size. They therefore
// run in workers: copies of this process that have no network, no PATH, and limits on time and memory.
// The libraries' errors can quote a Secret, so none is passed on as it is.
package rendering

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"recorder/snapshot"
	"recorder/snapshot/files"
)

// Limits bound the work. A zero field takes the usual limit.
type Limits struct {
	// Chart and Build are the time for one chart and for one kustomization, and Total that for all of them.
	Chart, Build, Total time.Duration
	// Memory is the bytes that one worker may hold.
	Memory uint64
}

func (l Limits) orUsual() Limits {
	return Limits{
		Chart:  cmp.Or(l.Chart, 15*time.Second),
		Build:  cmp.Or(l.Build, 2*time.Minute),
		Total:  cmp.Or(l.Total, 10*time.Minute),
		Memory: cmp.Or(l.Memory, 512<<20),
	}
}

const maxWorkers = 4

// Renderer is a [files.Renderer]. It may be used for several reads, one at a time.
type Renderer struct {
	// Cluster returns what charts are rendered for. It is called only if there is a chart.
	Cluster func() (snapshot.Surface, error)
	// Releases, if set, returns the Helm release that a chart is rendered as, by the chart's name. That
	// under the empty name is for any chart. It too is called only if there is a chart.
	Releases func() (map[string]snapshot.ObjectName, error)
	Values   []Values
	Limits   Limits
	// Charts are those that were rendered so far, by the order of their files.
	Charts []snapshot.Chart
}

// run is one call of Render.
type run struct {
	*Renderer
	repository repository
	// names maps the resolved path of each file that was found to its name.
	names   map[string]string
	workers chan *worker
	replace func(files.File, files.Output)

	mu sync.Mutex
	// taken holds the resolved paths of the files that are not to be read as they are.
	taken map[string]bool
}

// Render implements [files.Renderer].
func (r *Renderer) Render(ctx context.Context, folders []string, found []files.File, replace func(files.File, files.Output)) error {
	run := &run{Renderer: r, repository: repositoryOf(folders), names: map[string]string{}, replace: replace, taken: map[string]bool{}}
	for _, file := range found {
		run.names[file.Resolved] = file.Name
	}
	charts := chartsAmong(found)
	loose := slices.DeleteFunc(slices.Clone(found), charts.render)
	graph := run.graphOf(loose)
	if len(charts.roots)+len(graph.nodes) == 0 {
		return nil
	}
	done := map[string]bool{}
	err := run.all(ctx, charts, graph, done)
	for _, file := range found {
		switch {
		case err != nil || done[file.Resolved]:
		case run.taken[file.Resolved] || charts.render(file):
			replace(file, files.Output{})
		case graph.leavesUnused(file):
			replace(file, files.Output{Parts: []files.Part{{File: file.Name, Role: files.Unused}}})
		case charts.holder(file) != "":
			replace(file, files.Output{Parts: []files.Part{{File: file.Name, Role: files.BesideChart}}})
		}
	}
	return err
}

// all renders the charts and builds the roots, and notes in done the files that it replaces.
func (r *run) all(ctx context.Context, charts chartSet, graph *graph, done map[string]bool) error {
	capabilities, err := r.capabilities(charts)
	if err != nil {
		return err
	}
	total := r.Limits.orUsual().Total
	tooLate := fmt.Errorf("not rendered within the limit of %s for all; give fewer folders", total)
	ctx, cancel := context.WithTimeoutCause(ctx, total, tooLate)
	defer cancel()
	r.workers = make(chan *worker, min(runtime.GOMAXPROCS(0), maxWorkers))
	for range cap(r.workers) {
		r.workers <- &worker{}
	}
	var group errgroup.Group
	group.SetLimit(cap(r.workers) + 1) // one more hands its output over while all workers are busy
	start := func(file files.File, work func() files.Output) {
		done[file.Resolved] = true
		group.Go(func() error {
			r.replace(file, work())
			return nil
		})
	}
	for _, root := range graph.roots {
		start(root.file, func() files.Output { return r.build(ctx, root) })
	}
	rendered := make([]snapshot.Chart, len(charts.roots))
	for i, root := range charts.roots {
		start(root, func() files.Output { return r.chart(ctx, root, capabilities, &rendered[i]) })
	}
	err = group.Wait()
	for range cap(r.workers) {
		(<-r.workers).stop()
	}
	r.Charts = append(r.Charts, slices.DeleteFunc(rendered, func(c snapshot.Chart) bool { return c.Name == "" })...)
	return err
}

// ask has the next free worker do a job.
func (r *run) ask(ctx context.Context, j job) answer {
	w := <-r.workers
	defer func() { r.workers <- w }()
	j.Repository, j.Memory = r.repository, r.Limits.orUsual().Memory
	reply, err := w.do(ctx, j)
	if err != nil {
		return answer{Fault: &fault{Reason: err.Error()}}
	}
	return reply
}

func (r *run) take(resolved ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, path := range resolved {
		r.taken[path] = true
	}
}

// nameOf returns the name by which a file was found, or else one like that of the file that led to it.
func (r *run) nameOf(resolved string, from files.File) string {
	if name, found := r.names[resolved]; found {
		return name
	}
	if relative, err := filepath.Rel(files.RealPath("."), resolved); err == nil && !filepath.IsAbs(from.Name) {
		return relative
	}
	return resolved
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
