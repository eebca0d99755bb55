// Package manifeststest generates a repository of manifests from a seed, for tests and benchmarks.
package manifeststest

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"recorder/snapshot"
)

// Tree says what was written.
type Tree struct {
	// Types counts the manifests of each type.
	Types map[snapshot.Type]int
	// Files hold manifests. Others are YAML files that hold none.
	Files, Others int
}

// application holds the objects of one service, one to a document.
//
//go:embed application.txt
var application string

// Write fills a folder with that many manifests. Half of the services keep a file per
// object and half a single file. One in ten still uses versions that 1.25 does not serve.
func Write(dir string, seed uint64, manifests int) (Tree, error) {
	random := rand.New(rand.NewPCG(seed, 0))
	tree := Tree{Types: map[snapshot.Type]int{}}
	for service := 0; manifests > 0; service++ {
		team := fmt.Sprintf("team-%02d", random.IntN(40))
		name := fmt.Sprintf("%s-%d", pick(random, "billing", "search", "checkout", "ledger", "gateway", "mailer"), service)
		objects := objectsOf(random, team, name)
		objects = objects[:min(manifests, 3+random.IntN(len(objects)-2))]
		manifests -= len(objects)

		contents, single := map[string]string{}, random.IntN(2) == 0
		for _, object := range objects {
			t := typeOf(object)
			tree.Types[t]++
			if single {
				contents["all.yaml"] += "---\n" + object
			} else {
				contents[strings.ToLower(t.Kind)+".yaml"] = object
			}
		}
		tree.Files += len(contents)
		if random.IntN(2) == 0 {
			contents["kustomization.yaml"] = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nnamespace: " + team + "\n"
			contents["values.yaml"] = "replicaCount: 2\nimage:\n  repository: registry.example/" + name + "\n"
			tree.Others += 2
		}
		if err := writeAll(filepath.Join(dir, team, name), contents); err != nil {
			return Tree{}, err
		}
	}
	return tree, nil
}

func objectsOf(random *rand.Rand, team, name string) []string {
	var env, settings strings.Builder
	for i := range 2 + random.IntN(12) {
		fmt.Fprintf(&env, "            - name: SETTING_%d\n              value: \"%x\"\n", i, random.Uint64())
	}
	for i := range 5 + random.IntN(40) {
		fmt.Fprintf(&settings, "    option.%d = %x\n", i, random.Uint64())
	}
	beta := ""
	if random.IntN(10) == 0 {
		beta = "beta1"
	}
	filled := strings.NewReplacer("_NAME_", name, "_TEAM_", team, "_BETA_", beta,
		"_TAG_", fmt.Sprintf("1.%d.%d", random.IntN(30), random.IntN(10)),
		"_ENV_\n", env.String(), "_SETTINGS_\n", settings.String()).Replace(application)
	objects := strings.Split(filled, "---\n")
	// Every service has the first two objects, and some of the rest.
	rest := objects[2:]
	random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	return objects
}

func typeOf(object string) snapshot.Type {
	words := strings.Fields(object)
	return snapshot.Type{APIVersion: snapshot.ParseGroupVersion(words[1]), Kind: words[3]}
}

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func writeAll(dir string, contents map[string]string) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for name, content := range contents {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}
