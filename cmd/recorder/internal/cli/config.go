package cli

import (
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

// readConfig reads the named file, or else the first that exists of the usual ones, and returns its path.
func readConfig(v *viper.Viper, named string) (string, error) {
	candidates := []string{named}
	if named == "" {
		candidates = []string{"config.yaml"}
		if folder, err := os.UserConfigDir(); err == nil {
			candidates = append(candidates, filepath.Join(folder, "recorder", "config.yaml"))
		}
	}
	for _, path := range candidates {
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) && named == "" {
			continue
		}
		if err == nil {
			err = errors.Join(mergeConfig(v, files.Text(file)), file.Close())
		}
		return path, err
	}
	return "", nil
}

// mergeConfig stands in for viper's reader, which passes over every document but the first.
func mergeConfig(v *viper.Viper, text io.Reader) error {
	for decoder := yaml.NewDecoder(text); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		keepAsWritten(&document)
		var values map[string]any
		if err := document.Decode(&values); err != nil {
			return err
		}
		if len(values) > 0 && slices.ContainsFunc(v.AllKeys(), v.InConfig) {
			return fmt.Errorf("line %d: a second document of settings", document.Line)
		}
		if err := v.MergeConfigMap(values); err != nil {
			return err
		}
	}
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
