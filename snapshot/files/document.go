package files

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"

	"recorder/snapshot"
)

// Document is one map in a file: a whole document, or an item of a list. Its Place is that of its apiVersion.
type Document struct {
	Place
	// Type lacks what the document lacks.
	snapshot.Type
	ChartFile snapshot.ChartFile
	Role      Role
	root      *yaml.Node
	// rendered is set if the lines of the tree are not those of the file.
	rendered bool
	// offset turns a line of the tree into a line of the file.
	offset int
}

func newDocument(p piece, root *yaml.Node) *Document {
	t, at := typeOf(root)
	d := &Document{Place: p.Place, Type: t, ChartFile: p.chartFile, root: root, offset: p.Line - 1}
	d.Place = d.placeOf(at)
	if p.part != nil {
		d.Role = p.part.Role
	}
	if p.part.isRendered() {
		d.Line, d.rendered = p.part.SourceLine(d), true
	}
	return d
}

// typeOf returns the type that a map declares, and the key of its apiVersion, or else the map itself.
func typeOf(node *yaml.Node) (t snapshot.Type, at *yaml.Node) {
	at = node
	for key, value := range pairs(node) {
		switch key.Value {
		case "apiVersion":
			t.APIVersion, at = snapshot.ParseGroupVersion(text(value)), key
		case "kind":
			t.Kind = text(value)
		}
	}
	return t, at
}

func isWellFormed(t snapshot.Type) bool {
	return isName(t.Kind) && isName(t.APIVersion.Version) && (t.APIVersion.Group == "" || isName(t.APIVersion.Group))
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

func (d *Document) placeOf(node *yaml.Node) Place {
	if d.rendered {
		return d.Place
	}
	return Place{d.File, d.offset + node.Line}
}

func (d *Document) has(key string) bool { return child(d.root, key) != nil }

// isList goes by the items, as kubectl does, unless the document is a named object.
func (d *Document) isList() bool {
	if d.root.Kind == yaml.SequenceNode {
		return true
	}
	return d.Kind != "" && d.has("items") && (strings.HasSuffix(d.Kind, "List") || d.Name().Name == "")
}

// check refuses a document that is plainly meant as an object and does not say what it is.
// To pass it over would be to miss it in silence.
func (d *Document) check() error {
	versions := 0
	for i := 0; i < len(d.root.Content); i += 2 {
		key := d.root.Content[i]
		if key.Value == "apiVersion" {
			versions++
		}
		if versions > 1 && d.Kind != "" {
			return d.placeOf(key).problem("a second apiVersion in one document; put a line of --- between objects")
		}
	}
	apiVersion, named := text(child(d.root, "apiVersion")), d.Name().Name != ""
	switch {
	case d.isSettings():
	case d.Kind == "" && d.has("apiVersion") && (named || d.has("kind") || d.has("items")):
		return d.problem("an object with no kind; add it, or save the file again if it was cut off")
	case d.Kind != "" && apiVersion == "" && named:
		return d.problem("an object with no apiVersion; add it")
	case !d.IsObject():
	case strings.ContainsAny(apiVersion+d.Kind, "{$<"):
		return d.problem(renderIt)
	case !isWellFormed(d.Type) || strings.HasPrefix(apiVersion, "/"):
		return d.problem("apiVersion or kind is malformed; write them like apps/v1 and Deployment")
	}
	return nil
}

func isName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '.'
	})
}
