package rendering

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// placeAnnotation carries an object's line and file through a build. Kustomize's own
// origin has no line. It restores annotations with this prefix after a patch.
const placeAnnotation = "internal.config.kubernetes.io/recorder-place"

// markPlaces annotates each object in a file with its place. It leaves a broken file for kustomize to refuse.
func markPlaces(path string, text []byte) []byte {
	var marked bytes.Buffer
	decoder, encoder := yaml.NewDecoder(bytes.NewReader(text)), yaml.NewEncoder(&marked)
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return marked.Bytes()
		}
		if err != nil {
			return text
		}
		// An anchor may share one map of annotations between the object and its parts.
		object := yaml.NewRNode(document.Content[0])
		if object.DeAnchor() != nil || mark(object, path) != nil || encoder.Encode(object.YNode()) != nil {
			return text
		}
	}
}

func mark(object *yaml.RNode, path string) error {
	if items := object.Field("items"); items != nil && strings.HasSuffix(object.GetKind(), "List") {
		for _, item := range items.Value.Content() {
			if err := mark(yaml.NewRNode(item), path); err != nil {
				return err
			}
		}
		return nil
	}
	apiVersion := object.Field(yaml.APIVersionField)
	if apiVersion == nil {
		return nil
	}
	return object.PipeE(yaml.SetAnnotation(placeAnnotation, fmt.Sprintf("%d:%s", apiVersion.Key.YNode().Line, path)))
}

// takeMark removes an object's mark and returns its place, if it has one.
func takeMark(object *yaml.RNode) (path string, line int) {
	number, path, _ := strings.Cut(object.GetAnnotations(placeAnnotation)[placeAnnotation], ":")
	line, _ = strconv.Atoi(number)
	// Neither fails on an object that kustomize has built.
	_ = object.PipeE(yaml.ClearAnnotation(placeAnnotation))
	_ = yaml.ClearEmptyAnnotations(object)
	return path, line
}
