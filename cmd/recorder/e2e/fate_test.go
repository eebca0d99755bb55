//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	v1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff/readiness"
)

// fate is what an upgrade does to one object.
type fate struct {
	// Lost is set if it loses a value, Frozen if a label is refused, and Fragile if only creating it again is.
	Lost, Frozen, Fragile bool
}

// predictedFates reads the fate of each object in a report, by its subject.
func predictedFates(report readiness.Report) map[string]fate {
	fates := map[string]fate{}
	for _, finding := range report.Findings {
		known := fates[finding.Subject]
		switch finding.Rule {
		case readiness.ObjectPruned:
			known.Lost = true
		case readiness.ObjectInvalid:
			known.Frozen, known.Fragile = finding.Severity == readiness.Blocker, finding.Severity == readiness.Warning
		}
		fates[finding.Subject] = known
	}
	return fates
}

type body = map[string]any

func (s *site) send(method, path, contentType string, content any) (body, error) {
	text, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	text, err = s.Client(controlplane.Deployer, "baker/1").Do(s.t.Context(), method, path, contentType, text)
	var answer body
	if err == nil {
		err = json.Unmarshal(text, &answer)
	}
	return answer, err
}

const crdsPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"

func collectionOf(crd *v1.CustomResourceDefinition, version string) string {
	return fmt.Sprintf("/apis/%s/%s/namespaces/default/%s", crd.Spec.Group, version, crd.Spec.Names.Plural)
}

// outcome is a fate as it was seen on a real server.
type outcome struct {
	fate
	// stuck is set if no write went through, so that a loss at the next one could not show.
	stuck   bool
	reasons string
}

func (o outcome) agrees(predicted fate) bool {
	if o.stuck && !o.Lost {
		predicted.Lost = false
	}
	return o.fate == predicted
}

// try finds out the fate of an object under the CRD that is now installed. It writes a label, so call it once.
func (s *site) try(crd *v1.CustomResourceDefinition, before body) outcome {
	_, version, _ := strings.Cut(before["apiVersion"].(string), "/")
	if !slices.ContainsFunc(crd.Spec.Versions, func(v v1.CustomResourceDefinitionVersion) bool { return v.Name == version && v.Served }) {
		version = crd.Spec.Versions[0].Name
	}
	name := before["metadata"].(body)["name"].(string)
	path := collectionOf(crd, version) + "/" + name
	metadata := body{"name": name, "labels": body{"a": "b"}}
	label := body{"apiVersion": crd.Spec.Group + "/" + version, "kind": before["kind"], "metadata": metadata}

	_, applyErr := s.send(http.MethodPatch, path+"?fieldManager=try&dryRun=All", controlplane.ApplyPatch, label)
	after, patchErr := s.send(http.MethodPatch, path, controlplane.MergePatch, label)
	var readErr error
	if patchErr != nil {
		after, readErr = s.send(http.MethodGet, path, controlplane.JSON, nil)
	}
	again := maps.Clone(after)
	maps.Copy(again, label)
	_, createErr := s.send(http.MethodPost, collectionOf(crd, version)+"?dryRun=All", controlplane.JSON, again)

	lost := lostPaths("", body{"spec": before["spec"]}, after)
	seen := outcome{stuck: patchErr != nil, reasons: fmt.Sprint(lost, applyErr, patchErr, readErr, createErr)}
	seen.Lost, seen.Frozen = len(lost) > 0, applyErr != nil || patchErr != nil
	seen.Fragile = !seen.Frozen && controlplane.StatusCode(createErr) != http.StatusConflict
	return seen
}

func lostPaths(path string, before, after any) []string {
	var lost []string
	switch before := before.(type) {
	case body:
		for key, value := range before {
			kept, found := after.(body)[key]
			if found {
				lost = append(lost, lostPaths(path+"."+key, value, kept)...)
			} else if value != defaultText && value != float64(defaultNumber) {
				lost = append(lost, path+"."+key)
			}
		}
	case []any:
		for i, item := range before {
			lost = append(lost, lostPaths(path+"[]", item, after.([]any)[i])...)
		}
	}
	return lost
}
