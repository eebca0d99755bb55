package manifeststest

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
)

var stages = []string{"dev", "test", "staging", "prod"}

const overlay = `namespace: %[2]s
resources: [../../base]
labels: [{pairs: {stage: %[2]s}}]
images: [{name: registry.example/%[1]s, newTag: %[2]s}]
configMapGenerator: [{name: stage, literals: [STAGE=%[2]s]}]
patches: [{path: replicas.yaml}]
`

const helpers = `{{- define "name" }}{{ .Values.name | default .Chart.Name | trunc 63 }}{{ end }}
{{- define "labels" }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version }}
{{ toYaml .Values.labels }}
{{- end }}
`

// WriteGitOps fills a folder with apps/NAME/overlays/STAGE, four to a base, and charts/NAME. Each renders one service.
func WriteGitOps(dir string, seed uint64, overlays, charts int) error {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range overlays {
		name, stage := fmt.Sprint("app-", i/len(stages)), stages[i%len(stages)]
		if stage == stages[0] {
			if err := writeBase(filepath.Join(dir, "apps", name, "base"), objectsOf(random, "shop", name)); err != nil {
				return err
			}
		}
		patch := fmt.Sprintf("apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: %s, namespace: shop}\nspec: {replicas: %d}\n",
			name, i)
		contents := map[string]string{"kustomization.yaml": fmt.Sprintf(overlay, name, stage), "replicas.yaml": patch}
		if err := writeAll(filepath.Join(dir, "apps", name, "overlays", stage), contents); err != nil {
			return err
		}
	}
	for i := range charts {
		name := fmt.Sprint("chart-", i)
		if err := writeChart(filepath.Join(dir, "charts", name), name, objectsOf(random, "shop", name)); err != nil {
			return err
		}
	}
	return nil
}

func fileOf(object string) string { return strings.ToLower(typeOf(object).Kind) + ".yaml" }

func writeBase(dir string, objects []string) error {
	contents := map[string]string{"kustomization.yaml": "resources:\n"}
	for _, object := range objects {
		contents[fileOf(object)] = object
		contents["kustomization.yaml"] += "- " + fileOf(object) + "\n"
	}
	return writeAll(dir, contents)
}

func writeChart(dir, name string, objects []string) error {
	actions := strings.NewReplacer(
		"{{", `{{ "{{" }}`,
		name, `{{ include "name" . }}`,
		"\n  labels:\n", "\n  labels:\n    {{- include \"labels\" . | nindent 4 }}\n",
	)
	templates := map[string]string{"_helpers.tpl": helpers}
	for _, object := range objects {
		templates[fileOf(object)] = "{{- if .Values.enabled }}\n" + actions.Replace(object) + "{{- end }}\n"
	}
	if err := writeAll(filepath.Join(dir, "templates"), templates); err != nil {
		return err
	}
	return writeAll(dir, map[string]string{
		"Chart.yaml":  "apiVersion: v2\nname: " + name + "\nversion: 1.0.0\n",
		"values.yaml": "enabled: true\nlabels: {tier: backend}\n",
	})
}
