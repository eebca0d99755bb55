package readiness

import (
	"fmt"
	"strings"

	"recorder/snapshot"
)

// Step is one step of a fix.
type Step struct {
	// When is empty for a step to take before the upgrade.
	When When   `json:"when,omitempty"`
	Do   string `json:"do"`
	// Run is a POSIX shell command that does it, where there is one.
	Run string `json:"run,omitempty"`
	// IfNeeded is set if the step is only for a finding that the earlier ones did not clear.
	IfNeeded bool `json:"-"`
	// Remedy is set if the program that shows the step can add its own flags or commands to it.
	Remedy snapshot.Remedy `json:"-"`
	// Action is set for a mechanical step: one that needs no judgement, deletes nothing and loses no value.
	Action Action `json:"-"`
}

// When places a step around its upgrade.
type When string

// The times of a step.
const (
	Before When = "before"
	// During is as soon as the upgrade is made. Until then the step cannot be taken, and from then on something is broken.
	During When = "during"
	After  When = "after"
)

// Action describes a mechanical step, so that many can be taken at once.
// It is an Edit, a Mark, a StorageSwitch or a StorageMigration.
type Action interface {
	// Command takes this step alone.
	Command() string
}

func mechanical(when When, do string, action Action) Step {
	return Step{When: when, Do: do, Run: action.Command(), Action: action}
}

// FixOf gives steps as text.
func FixOf(steps []Step) string {
	var lines []string
	for i, step := range steps {
		if len(steps) > 1 {
			step.Do = fmt.Sprintf("%d. %s", i+1, step.Do)
		}
		lines = append(lines, step.Do)
		if step.Run != "" {
			lines = append(lines, "   "+step.Run)
		}
	}
	return strings.Join(lines, "\n")
}
