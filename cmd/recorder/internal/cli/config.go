package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"

	"recorder/snapshot/files"
)

const (
	// maxConfigBytes holds well over a thousand waivers.
	maxConfigBytes = 256 << 10
	// YAML and viper take quadratic time over a mapping's keys and over nesting. No settings need as many.
	maxConfigKeys, maxConfigDepth = 100, 10
)

// readConfig reads the named file, or else the user's own if there is one, and returns its path.
// It never looks in the current folder, where a pull request could switch a gate off or redirect a token.
func readConfig(v *viper.Viper, named string) (string, error) {
	path := named
	if named == "" {
		folder, err := os.UserConfigDir()
		if err != nil {
			return "", nil //nolint:nilerr // a user with no home has no settings
		}
		path = filepath.Join(folder, "recorder", "config.yaml")
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) && named == "" {
		return "", nil
	} else if err != nil {
		return path, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(files.Text(file), maxConfigBytes+1))
	if err != nil {
		return path, err
	}
	if len(text) > maxConfigBytes {
		return path, fmt.Errorf("it is over %d KiB, the limit of a settings file", maxConfigBytes>>10)
	}
	return path, mergeConfig(v, text)
}

// mergeConfig stands in for viper's reader, which passes over every document but the first.
func mergeConfig(v *viper.Viper, text []byte) error {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := checkShape(&document, 0); err != nil {
			return err
		}
		keepAsWritten(&document)
		var values map[string]any
		if err := document.Decode(&values); err != nil {
			return err
		}
		if len(values) > 0 && hasConfig(v) {
			return fmt.Errorf("line %d: a second document of settings", document.Line)
		}
		if err := v.MergeConfigMap(values); err != nil {
			return err
		}
	}
}

// hasConfig reports whether a file has set anything.
func hasConfig(v *viper.Viper) bool { return slices.ContainsFunc(v.AllKeys(), v.InConfig) }

func checkShape(node *yaml.Node, depth int) error {
	if depth > maxConfigDepth || node.Kind == yaml.MappingNode && len(node.Content) > 2*maxConfigKeys {
		return fmt.Errorf("line %d: it has more keys or levels than settings do", node.Line)
	}
	for _, child := range node.Content {
		if err := checkShape(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// keepAsWritten makes text of numbers and booleans. No setting is either, and YAML would
// turn a namespace 007 into 7, or a finding's id 1234567890e1 into a float.
func keepAsWritten(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && slices.Contains([]string{"!!int", "!!float", "!!bool"}, node.ShortTag()) {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		keepAsWritten(child)
	}
}
