//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"recorder/cmd/recorder/internal/controlplane"
)

// A block that starts with steps stands for the last ones of the workflow before it.
func TestTheRecipesForGitHubActionsPassActionlint(t *testing.T) {
	actionlint := controlplane.ToolForTest(t, "actionlint")
	page, err := os.ReadFile("../../../docs/ci.md")
	controlplane.Check(t, err)
	workflow, checked := "", 0
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		recipe := block[1]
		switch {
		case strings.Contains(recipe, "\njobs:"):
			workflow = recipe
		case strings.HasPrefix(recipe, "      - "):
			recipe = workflow + recipe
		default:
			continue
		}
		cmd := exec.Command(actionlint, "-")
		cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader(recipe)
		chartOutput(t, cmd)
		checked++
	}
	if checked < 2 {
		t.Errorf("found %d recipes, want the one for manifests and the one for a cluster", checked)
	}
}
