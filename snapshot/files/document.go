package files

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"

	"recorder/snapshot"
)

// Document is one map in a file: a whole document, or an item of a list. Its Place is that of its apiVersion.
type Document struct {
	Place
	// Type lacks what the document lacks.
	snapshot.Type
	root *yaml.Node
	// offset turns a line of the tree into a line of the file.
	offset int
}

func newDocument(p piece, root *yaml.Node) *Document {
	d := &Document{Place: p.Place, root: root, offset: p.Line - 1}
	d.Line = d.offset + root.Line
	for key, value := range pairs(root) {
		switch key.Value {
		case "apiVersion":
			d.APIVersion, d.Line = snapshot.ParseGroupVersion(text(value)), d.offset+key.Line
		case "kind":
			d.Kind = text(value)
		}
	}
	return d
}

// Name returns the namespace and the name, or the prefix from which the server makes one.
func (d *Document) Name() snapshot.ObjectName {
	metadata := child(d.root, "metadata")
	return snapshot.ObjectName{
		Namespace: text(child(metadata, "namespace")),
		Name:      cmp.Or(text(child(metadata, "name")), text(child(metadata, "generateName"))),
	}
}

// Labels returns the object's labels.
func (d *Document) Labels() map[string]string { return d.metadataMap("labels") }

// Annotations returns the object's annotations, which may hold a copy of a Secret.
func (d *Document) Annotations() map[string]string { return d.metadataMap("annotations") }

func (d *Document) metadataMap(name string) map[string]string {
	node := child(child(d.root, "metadata"), name)
	if node == nil {
		return nil
	}
	entries := make(map[string]string, len(node.Content)/2)
	for key, value := range pairs(node) {
		entries[key.Value] = text(value)
	}
	return entries
}

// IsObject reports whether the document is meant for an API server, and not the settings of some tool.
func (d *Document) IsObject() bool {
	return d.Kind != "" && d.APIVersion.Version != "" && !d.isSettings()
}

func (d *Document) isSettings() bool {
	if d.APIVersion.Group != "" {
		return d.APIVersion.Group == "kustomize.config.k8s.io"
	}
	return d.Kind == "Kustomization" || d.Kind == "Config"
}

func (d *Document) has(key string) bool { return child(d.root, key) != nil }

// isList goes by the items, as kubectl does, unless the document is a named object.
func (d *Document) isList() bool {
	return d.root.Kind == yaml.SequenceNode || d.Kind != "" && d.has("items") && (strings.HasSuffix(d.Kind, "List") || d.Name().Name == "")
}

// check refuses a document that is plainly meant as an object and does not say what it is.
// To pass it over would be to miss it in silence.
func (d *Document) check() error {
	versions := 0
	for i := 0; i < len(d.root.Content); i += 2 {
		if key := d.root.Content[i]; key.Value == "apiVersion" {
			if versions++; versions > 1 && d.Kind != "" {
				return Place{d.File, d.offset + key.Line}.problem("a second apiVersion in one document; put a line of --- between objects")
			}
		}
	}
	apiVersion, body := text(child(d.root, "apiVersion")), d.Name().Name != ""
	switch {
	case d.isSettings():
	case d.Kind == "" && d.has("apiVersion") && (body || d.has("kind") || d.has("items")):
		return d.problem("an object with no kind; add it, or save the file again if it was cut off")
	case d.Kind != "" && apiVersion == "" && body:
		return d.problem("an object with no apiVersion; add it")
	case !d.IsObject():
	case strings.ContainsAny(apiVersion+d.Kind, "{$<"):
		return d.problem(renderIt)
	case !isName(d.Kind) || !isName(d.APIVersion.Version) || strings.Contains(apiVersion, "/") && !isName(d.APIVersion.Group):
		return d.problem("apiVersion or kind is malformed; write them like apps/v1 and Deployment")
	}
	return nil
}

func isName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '.'
	})
}

// Take draws what a caller wants from one document. It is called from several goroutines.
// It may return an item along with an error, which becomes a Problem.
type Take[T any] func(*Document) (item T, wanted bool, err error)

// harvest is what was taken from some text, and what went wrong in it.
type harvest[T any] struct {
	items    []T
	problems []Problem
}

// reap parses a piece and takes from its documents. Unless strict, it minds only those
// faults that may hide an object.
func (h *harvest[T]) reap(p piece, strict bool, take Take[T]) {
	if !strict && p.list == nil && !mayHoldObject(p.text) {
		return
	}
	roots, err := p.parse()
	if err != nil && (strict || p.resemblesObject()) {
		h.problems = append(h.problems, p.explain(err))
	}
	for _, root := range roots {
		h.visit(p, root, take)
	}
}

// mayHoldObject spares the parser most of a repository's other files.
func mayHoldObject(text []byte) bool {
	return bytes.Contains(text, []byte("apiVersion")) || bytes.Contains(text, []byte("kind")) ||
		bytes.Contains(text, []byte("{{")) || bytes.IndexByte(text, 0) >= 0
}

func (h *harvest[T]) visit(p piece, node *yaml.Node, take Take[T]) {
	d := newDocument(p, node)
	if node.Kind == yaml.SequenceNode {
		p.list = cmp.Or(p.list, &d.Type)
		for _, element := range node.Content {
			h.visit(p, resolve(element), take)
		}
		return
	}
	if node.Kind != yaml.MappingNode {
		return
	}
	if p.list != nil {
		// A bare array may be anything, such as references to objects.
		if p.list.Kind == "" && !d.has("metadata") {
			return
		}
		// A server leaves the type out of the items of a typed list.
		if kind, typed := strings.CutSuffix(p.list.Kind, "List"); typed && kind != "" && d.Type == (snapshot.Type{}) {
			d.Type = snapshot.Type{APIVersion: p.list.APIVersion, Kind: kind}
			h.keep(d, take)
			return
		}
	}
	if err := d.check(); err != nil {
		h.fail(d, err)
	} else if d.isList() {
		p.list = &d.Type
		h.visit(p, child(node, "items"), take)
	} else {
		h.keep(d, take)
	}
}

func (h *harvest[T]) keep(d *Document, take Take[T]) {
	item, wanted, err := take(d)
	if wanted {
		h.items = append(h.items, item)
	}
	if err != nil {
		h.fail(d, err)
	}
}

func (h *harvest[T]) fail(d *Document, err error) {
	problem, ok := errors.AsType[Problem](err)
	if !ok {
		problem = d.problem("%v", err)
	}
	h.problems = append(h.problems, problem)
}
