package advice

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const top = "../../../../"

// ownWords matches this program's commands and flags, as its reference lists them.
func ownWords(t *testing.T) *regexp.Regexp {
	reference, err := os.ReadFile(top + "docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	// The fixes that the rules print pass these to kubectl and Helm.
	shared := []string{"--namespace", "--all", "--output", "--context", "--kubeconfig", "--dry-run", "--values"}
	words := regexp.MustCompile(`--[a-z][a-z-]+|(?m:^## )recorder [a-z]+`).FindAllString(string(reference), -1)
	words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(shared, word) || word == "--include-crds" })
	if len(words) < 50 {
		t.Fatalf("found only %q in the reference", words)
	}
	return regexp.MustCompile(`(` + strings.ReplaceAll(strings.Join(words, "|"), "## ", "`") + `)([^a-z-]|$)`)
}

func TestTheLibrariesNameNoFlagOrCommand(t *testing.T) {
	own := ownWords(t)
	check := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "generate") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if text, ok := node.(*ast.BasicLit); ok && own.MatchString(text.Value) {
				t.Errorf("%s names %s", strings.TrimPrefix(path, top), own.FindString(text.Value))
			}
		}
		return nil
	}
	for _, library := range []string{"snapshot", "store", "diff"} {
		if err := filepath.WalkDir(top+library, check); err != nil {
			t.Fatal(err)
		}
	}
}
