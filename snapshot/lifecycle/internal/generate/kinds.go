package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"recorder/snapshot"
)

// kind is what one release declares about one type.
type kind struct {
	api                             snapshot.API
	name                            string
	namespaced                      bool
	introduced, deprecated, removed snapshot.Minor
}

// readKinds lists the resources of every GROUP/VERSION package under dirs.
func readKinds(dirs []string) ([]kind, error) {
	var kinds []kind
	for _, dir := range dirs {
		registers, err := filepath.Glob(filepath.Join(dir, "*", "v[0-9]*", "register.go"))
		if err != nil {
			return nil, err
		}
		for _, register := range registers {
			pkg, err := parsePackage(filepath.Dir(register))
			if err != nil {
				return nil, err
			}
			kinds = append(kinds, pkg.resources()...)
		}
	}
	return kinds, nil
}

// apiPackage is the Go package of one group version.
type apiPackage struct {
	snapshot.GroupVersion
	// markers are the words of the comments above each type.
	markers map[string][]string
	// dates are what the APILifecycle methods return.
	dates map[method]snapshot.Minor
}

type method struct{ receiver, name string }

func parsePackage(dir string) (*apiPackage, error) {
	pkg := &apiPackage{markers: map[string][]string{}, dates: map[method]snapshot.Minor{}}
	pkg.Version = filepath.Base(dir)
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if strings.HasSuffix(path, ".pb.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		pkg.read(file)
	}
	return pkg, nil
}

func (p *apiPackage) read(file *ast.File) {
	previous := file.Name.End()
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			p.readDate(decl)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					// Markers stand apart from the doc comment, so that they stay out of the API reference.
					p.markers[spec.Name.Name] = wordsBetween(file, previous, decl.Pos())
				case *ast.ValueSpec:
					if spec.Names[0].Name == "GroupName" {
						p.Group = strings.Trim(spec.Values[0].(*ast.BasicLit).Value, `"`)
					}
				}
			}
		}
		previous = decl.End()
	}
}

// readDate reads a method such as
//
//	func (in *CronJob) APILifecycleRemoved() (major, minor int) { return 1, 25 }
func (p *apiPackage) readDate(fn *ast.FuncDecl) {
	event, ok := strings.CutPrefix(fn.Name.Name, "APILifecycle")
	if !ok || event == "Replacement" {
		return
	}
	receiver := fn.Recv.List[0].Type.(*ast.StarExpr).X.(*ast.Ident).Name
	minor, _ := strconv.Atoi(fn.Body.List[0].(*ast.ReturnStmt).Results[1].(*ast.BasicLit).Value)
	p.dates[method{receiver, event}] = snapshot.Minor(max(minor, 1)) // a Minor cannot say 1.0
}

func wordsBetween(file *ast.File, from, to token.Pos) []string {
	var words []string
	for _, comment := range file.Comments {
		if from <= comment.Pos() && comment.End() <= to {
			words = append(words, strings.Fields(comment.Text())...)
		}
	}
	return words
}

// isResource tells a resource by its generated client, which leaves out lists,
// options and the bodies of most subresources and webhooks.
func (p *apiPackage) isResource(name string) bool {
	switch (schema.GroupKind{Group: p.Group, Kind: name}) {
	case schema.GroupKind{Kind: "Binding"}:
		return true // served as bindings, though client-go uses only pods/binding
	case schema.GroupKind{Group: "policy", Kind: "Eviction"}, // the body of pods/eviction
		schema.GroupKind{Group: "imagepolicy.k8s.io", Kind: "ImageReview"}: // sent to a webhook
		return false
	}
	return slices.Contains(p.markers[name], "+genclient")
}

// pluralOf guesses as client-go does, except that a kind which is plural already stays as it is.
func pluralOf(name string) string {
	plural, singular := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: name})
	if strings.HasSuffix(name, "Parameters") {
		return singular.Resource
	}
	return plural.Resource
}

func (p *apiPackage) resources() []kind {
	var kinds []kind
	for name, markers := range p.markers {
		if !p.isResource(name) {
			continue
		}
		kinds = append(kinds, kind{
			api:        snapshot.API{Group: p.Group, Version: p.Version, Resource: pluralOf(name)},
			name:       name,
			namespaced: !slices.Contains(markers, "+genclient:nonNamespaced"),
			introduced: p.dates[method{name, "Introduced"}],
			deprecated: p.dates[method{name, "Deprecated"}],
			removed:    p.dates[method{name, "Removed"}],
		})
	}
	return kinds
}
