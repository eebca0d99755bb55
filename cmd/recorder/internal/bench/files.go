//go:build unix

package main

import (
	"context"
	"fmt"
	"os"

	"sigs.k8s.io/yaml"

	"recorder/snapshot/usage/manifests/manifeststest"
)

func (b *bench) files(ctx context.Context) error {
	tree, count := b.path("manifests"), b.scaled(10000)
	if _, err := manifeststest.Write(tree, b.seed, count); err != nil {
		return err
	}
	check := func(format string) job {
		return b.recorderJob("h.db", "check", "--target", "1.25", tree, "-o", format).
			named(fmt.Sprintf("`check -o %s` on %d manifests", format, count))
	}
	pluto := job{name: "`pluto detect-files`", argv: []string{b.pluto, "detect-files", "-d", tree, "-t", "k8s=v1.25.0"},
		exits: []int{2, 3, 4}}
	if err := b.compare(ctx, check("table"), pluto); err != nil {
		return err
	}
	// Two releases of an operator, in which every schema differs.
	crds := b.scaled(30)
	for i, name := range []string{"old.yaml", "new.yaml"} {
		var text []byte
		for number := range crds {
			crd, err := yaml.Marshal(definition(b.seed, number, i))
			if err != nil {
				return err
			}
			text = append(append(text, "---\n"...), crd...)
		}
		if err := os.WriteFile(b.path(name), text, 0o600); err != nil {
			return err
		}
	}
	old, next := b.path("old.yaml"), b.path("new.yaml")
	return b.each(ctx, check("json"), check("yaml"), check("markdown"), check("junit"), check("sarif"),
		b.recorderJob("h.db", "diff", old, next).named(fmt.Sprintf("`diff` of two releases of %d CRDs", crds)),
		b.recorderJob("h.db", "snapshot", "--from", old).named(fmt.Sprintf("`snapshot --from` of %d CRDs", crds)).afresh(b.path("h.db")),
		b.recorderJob("h.db", "check", "--operator", "flux=latest", tree).named(fmt.Sprintf("`check --operator` on %d manifests", count)),
		b.recorderJob("h.db", "operators", "--catalog"),
		b.recorderJob("h.db", "demo").afresh(b.path("h.db")),
		b.recorderJob("h.db", "completion", "bash"), b.recorderJob("h.db", "version"))
}
