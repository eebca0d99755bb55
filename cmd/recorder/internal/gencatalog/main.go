// Command gencatalog writes the catalog of operators from clones of their makers' repositories.
//
//	go run ./cmd/recorder/internal/gencatalog CLONES [OPERATOR...]
//
// CLONES holds each repository of sources.go as OWNER/NAME, with its tags; a bare clone will do.
// Nothing is checked out, and no connection is made.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"recorder/snapshot/catalog"
)

func main() {
	out := flag.String("out", "snapshot/catalog/data", "the folder to write to")
	flag.Parse()
	if err := run(context.Background(), *out, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "gencatalog:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out string, args []string) error {
	if len(args) == 0 {
		return errors.New("give the folder of the clones, and then any operators to limit the work to")
	}
	clones, names := args[0], args[1:]
	var failures []error
	for _, name := range names {
		if !slices.ContainsFunc(sources, func(s source) bool { return s.name == name }) {
			return fmt.Errorf("sources.go has no operator %q", name)
		}
	}
	for _, source := range sources {
		if len(names) > 0 && !slices.Contains(names, source.name) {
			continue
		}
		if err := generate(ctx, source, clones, out); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", source.name, err))
		}
	}
	return errors.Join(failures...)
}

func generate(ctx context.Context, source source, clones, out string) error {
	entries, err := source.read(ctx, clones)
	if err != nil {
		return err
	}
	text, err := encode(entries)
	if err != nil {
		return err
	}
	tags := entries[0].Tags
	fmt.Printf("%s: %d releases, %s to %s\n", source.name, len(tags), tags[0].Name, tags[len(tags)-1].Name)
	return os.WriteFile(filepath.Join(out, source.name+".json"), text, 0o644)
}

// encode gives each fact a line, so that a new release shows as a few added lines.
func encode(entries []*catalog.Operator) ([]byte, error) {
	text, err := json.Marshal(entries)
	lines := strings.NewReplacer(
		`"tags":`, "\n"+`"tags":`,
		`"kinds":`, "\n"+`"kinds":`,
		`{"release":`, "\n "+`{"release":`,
		`{"group":`, "\n "+`{"group":`,
		`"schemas":`, "\n "+`"schemas":`,
		`"worseIn":`, "\n "+`"worseIn":`,
		`{"since":`, "\n  "+`{"since":`,
		`{"name":`, "\n"+`{"name":`,
	)
	return []byte(lines.Replace(string(text)) + "\n"), err
}
