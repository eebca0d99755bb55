package files

import (
	"context"
	"iter"
	"slices"

	"recorder/snapshot"
)

// Renderer builds the kustomizations and charts among the files of some folders.
type Renderer interface {
	// Render calls replace, from any goroutine and at most once for a file, with what to read in that file's place.
	// The files that it leaves alone are read as they are. Folders are those that the paths led to.
	Render(ctx context.Context, folders []string, found []File, replace func(File, Output)) error
}

// File is a file that a path led to.
type File struct {
	Name string
	// Resolved is absolute, and the same for every name of the file.
	Resolved string
}

// Output stands in for one file. It is empty for a file that went into another's output.
type Output struct {
	Parts    []Part
	Problems []Problem
}

// Part is some text to read, and the file that it comes from.
type Part struct {
	File string
	// Text is nil if the file itself is to be read.
	Text      []byte
	Role      Role
	ChartFile snapshot.ChartFile
	// SourceLine gives the line of the file at which a document's source starts, or zero.
	// It is nil if the text has the same lines as the file.
	SourceLine func(*Document) int
}

// Role is what becomes of a document.
type Role int

const (
	// Applied goes to a cluster as it is.
	Applied Role = iota
	// Unbuilt is the input of a build that failed, so its body may lack what patches would add.
	Unbuilt
	// Unused lies beside a kustomization, and none names it. Its faults are no problems.
	Unused
	// BesideChart is in a chart's folder, where it may be a template for the chart's own use.
	BesideChart
)

// pieces splits the text of the part.
func (p *Part) pieces(text []byte) iter.Seq[piece] {
	pieces := split(p.File, text)
	return func(yield func(piece) bool) {
		for each := range pieces {
			each.part = p
			if p.ChartFile != "" {
				each.chartFile = p.ChartFile
			}
			if !yield(each) {
				return
			}
		}
	}
}

// IsRendered reports whether the document came out of a build or a template.
func (d *Document) IsRendered() bool { return d.rendered }

func (p *Part) isRendered() bool { return p != nil && p.SourceLine != nil }

// relevant drops the problems that the part's role excuses.
func (p *Part) relevant(problems []Problem) []Problem {
	isTemplate := slices.ContainsFunc(problems, func(problem Problem) bool { return problem.Reason == renderIt })
	if p.Role == Unused || p.Role == BesideChart && isTemplate {
		return nil
	}
	return problems
}
