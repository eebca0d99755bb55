package rendering

import (
	"context"
	"slices"

	"recorder/snapshot/files"
)

// build gives the objects of a root. If kustomize fails, it gives the root's files of manifests as they are.
func (r *run) build(ctx context.Context, root *node) files.Output {
	if root.broken {
		return files.Output{Problems: root.gaps}
	}
	var output files.Output
	order := buildJob{Folder: root.folder, Pruned: map[string][]byte{}}
	for _, n := range root.closure(func(n *node) []*node { return slices.Concat(n.bases, n.settings) }) {
		output.Problems = append(output.Problems, n.gaps...)
		if n.pruned != nil {
			order.Pruned[n.file.Resolved] = n.pruned
		}
	}
	for _, n := range root.closure(func(n *node) []*node { return n.bases }) {
		order.Resources = append(order.Resources, n.resources...)
	}
	reply := r.ask(ctx, job{Build: &order, Time: r.Limits.orUsual().Build})
	if reply.Fault == nil {
		r.take(reply.Build.Read...)
		for _, object := range reply.Build.Objects {
			line := object.Line
			part := files.Part{File: root.file.Name, Text: object.JSON, SourceLine: func(*files.Document) int { return line }}
			if object.File != "" {
				part.File = r.nameOf(object.File, root.file)
			}
			output.Parts = append(output.Parts, part)
		}
		return output
	}
	// A gap most likely caused the failure, and a component is not meant to be built alone.
	if len(output.Problems) == 0 && (!root.component || reply.Fault.PastLimit) {
		output.Problems = []files.Problem{{File: root.file.Name, Reason: reply.Fault.Reason}}
	}
	for _, path := range order.Resources {
		output.Parts = append(output.Parts, files.Part{File: r.nameOf(path, root.file), Role: files.Unbuilt})
	}
	return output
}

// closure lists a node and all that it leads to, each once.
func (n *node) closure(next func(*node) []*node) []*node {
	all, seen := []*node{n}, map[*node]bool{n: true}
	for i := 0; i < len(all); i++ {
		for _, other := range next(all[i]) {
			if !seen[other] {
				all, seen[other] = append(all, other), true
			}
		}
	}
	return all
}
