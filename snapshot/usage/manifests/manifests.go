// Package manifests finds the objects in files and in Helm releases. It keeps the head of
// each, and the CRDs among them, and judges nothing.
package manifests

import (
	"context"
	"io"
	"strings"

	"recorder/snapshot"
	"recorder/snapshot/files"
)

// Options says what to read besides the paths, and what to leave out.
type Options struct {
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Exclude holds globs, matched against a path as given, its part below the folder given, and each name in that.
	Exclude []string
	// Visit, if set, sees each object that is applied as it stands, while its body is at hand.
	Visit Visitor
	// Renderer, if set, builds the kustomizations and charts in folders.
	Renderer files.Renderer
}

// Visitor looks into one object, and may add to its manifest what it learns. It is called from several
// goroutines, and must not keep the document. Its error becomes a Problem.
type Visitor func(*files.Document, *snapshot.Manifest) error

// Problem is a file or document that may hold an object and could not be read.
type Problem = files.Problem

// Result is what the paths hold, in the order of the paths, file names and lines.
type Result struct {
	// Manifests holds every object, CRDs included.
	Manifests []snapshot.Manifest
	// Unused are not among them: each lies beside a kustomization that does not name it.
	Unused []snapshot.Manifest
	// CRDs holds each CRD once, Schemas their schemas, and Definitions each of them whole.
	CRDs        []*snapshot.Resource
	Schemas     snapshot.Schemas
	Definitions []snapshot.Definition
	// Files held an object or a problem. PassedOver are the other YAML and JSON files.
	Files, PassedOver int
	// Problems make the result incomplete.
	Problems []Problem
}

type object struct {
	manifest *snapshot.Manifest
	crd      *files.CRD
	// repeats is set if another build may give the same manifest.
	unused, repeats bool
}

// Read finds the objects under the paths: files, folders, globs and "-". It fails only
// for a path that does not exist or holds no manifest; any other fault is a Problem.
func Read(ctx context.Context, paths []string, options Options) (Result, error) {
	reading := files.Options{Stdin: options.Stdin, Exclude: options.Exclude, Wanted: "manifest", Renderer: options.Renderer}
	found, err := files.Read(ctx, paths, reading, options.takeObject)
	if err != nil {
		return Result{}, err
	}
	result := Result{Files: found.Files, PassedOver: found.PassedOver, Problems: found.Problems}
	result.addObjects(found.Items)
	var crds files.CRDSet
	for _, item := range found.Items {
		if item.crd == nil {
			continue
		}
		if conflict, ok := crds.Add(item.crd); !ok {
			result.Problems = append(result.Problems, conflict)
		}
	}
	result.CRDs, result.Schemas, result.Definitions = crds.Resources, crds.Schemas, crds.Definitions
	return result, nil
}

// Parse finds the objects in the manifest of a Helm release. Along with an error, it
// returns those that it could read.
func Parse(text []byte) ([]snapshot.Manifest, error) {
	manifests, problems := files.Parse(text, func(d *files.Document) (snapshot.Manifest, bool, error) {
		return manifestOf(d), d.IsObject(), nil
	})
	return manifests, files.FirstOf(problems)
}

func (o Options) takeObject(d *files.Document) (found object, wanted bool, err error) {
	if !d.IsObject() {
		return object{}, false, nil
	}
	found.manifest = new(manifestOf(d))
	found.manifest.ChartFile = d.ChartFile
	found.unused, found.repeats = d.Role == files.Unused, d.Role == files.Unbuilt || d.IsRendered()
	switch {
	case found.unused:
	case !d.IsCRD():
		addNamedAPIs(found.manifest, d)
	case !d.IsPatch():
		found.crd, err = d.CRD()
	}
	if err == nil && o.Visit != nil && d.Role != files.Unbuilt && !found.unused {
		err = o.Visit(d, found.manifest)
	}
	return found, true, err
}

func manifestOf(d *files.Document) snapshot.Manifest {
	labels, annotations := d.Labels(), d.Annotations()
	manifest := snapshot.Manifest{
		Type:       d.Type,
		ObjectName: d.Name(),
		File:       d.File,
		Line:       d.Line,
		Labels:     snapshot.LabelsOf(labels),
		ManagedBy:  snapshot.ManagedByOf(labels, annotations),
	}
	// Helm trims and lower-cases the events.
	for event := range strings.SplitSeq(annotations["helm.sh/hook"], ",") {
		event = strings.ToLower(strings.TrimSpace(event))
		if event != "" {
			manifest.Hooks = append(manifest.Hooks, event)
		}
	}
	return manifest
}
