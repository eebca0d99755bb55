package plan

import (
	"cmp"
	"slices"
	"strings"

	"recorder/diff/readiness"
	"recorder/snapshot"
)

// Step is one thing for one owner to do, for all the findings that call for it.
type Step struct {
	When readiness.When `json:"when"`
	Do   string         `json:"do"`
	// Run is POSIX shell, with a command for each object.
	Run      string   `json:"run,omitempty"`
	Owner    string   `json:"owner"`
	Findings []string `json:"findings"`
	// Optional is set if the step is for warnings alone, or only for a finding that earlier steps did not clear.
	Optional bool `json:"optional,omitempty"`
	// Scripted is set if a program can take the step today, with no step of a person before it.
	Scripted bool `json:"scripted,omitempty"`

	// Commands are the parts of Run, and Actions what they do, if the step is scripted.
	Commands []string           `json:"-"`
	Actions  []readiness.Action `json:"-"`
	Remedy   snapshot.Remedy    `json:"-"`
}

// The owners of what no label gives an owner.
const (
	// ClusterAdmin has the upgrades, and all that is in no namespace and no file.
	ClusterAdmin = "cluster admin"
	Unowned      = "unowned"
)

// OwnerOf says who has a finding's steps.
func OwnerOf(f *readiness.Finding) string {
	if f.Namespace == "" && f.File == "" {
		return cmp.Or(f.Owner, ClusterAdmin)
	}
	return cmp.Or(f.Owner, Unowned)
}

// Recheck is the remedy of the last step of a stage, and Replan that of a stage which others follow.
const (
	Recheck snapshot.Remedy = "recheck"
	Replan  snapshot.Remedy = "replan"
)

// rank orders the steps of one time. Within a finding, their own order holds.
type rank int

const (
	// edits come first: they count on the lists of the scan, and an apply at the new version may need them.
	edits rank = iota
	migrations
	savingData
	people
	advisable
)

// slot is what makes steps of several findings one step, and what orders it.
type slot struct {
	when readiness.When
	rank rank
	// cause and place are those of the finding, and of the step within it.
	cause     string
	place     int
	do, owner string
	optional  bool
}

var times = []readiness.When{readiness.Before, readiness.During, readiness.After}

func compareTimes(a, b readiness.When) int {
	return cmp.Compare(slices.Index(times, a), slices.Index(times, b))
}

func (s slot) compare(other slot) int {
	return cmp.Or(compareTimes(s.when, other.when), cmp.Compare(s.rank, other.rank), cmp.Compare(s.cause, other.cause),
		cmp.Compare(s.place, other.place), cmp.Compare(s.do, other.do), cmp.Compare(s.owner, other.owner))
}

// slotsOf places each step of a finding.
func slotsOf(f *readiness.Finding) []slot {
	var slots []slot
	cause := strings.Join([]string{f.Resource, f.API, string(f.Rule), f.Message}, " ")
	when, mechanical := readiness.Before, true
	if f.Deprecation {
		when = readiness.After
	}
	for i, step := range f.Steps {
		if compareTimes(step.When, when) > 0 {
			when = step.When
		}
		s := slot{when: when, rank: people, cause: cause, place: i, do: step.Do, owner: OwnerOf(f)}
		s.optional = step.IfNeeded || f.Severity != readiness.Blocker
		mechanical = mechanical && step.Action != nil
		switch {
		case mechanical:
			s.rank, s.cause = rankOf(step.Action), f.Resource
		case f.Severity != readiness.Blocker:
			s.rank = advisable
		case f.LosesData:
			s.rank = savingData
		}
		slots = append(slots, s)
	}
	return slots
}

func rankOf(action readiness.Action) rank {
	switch action.(type) {
	case readiness.StorageSwitch, readiness.StorageMigration:
		return migrations
	}
	return edits
}

// stepsOf joins and orders the steps of a stage's findings. Only today's can be scripted.
func stepsOf(findings []readiness.Finding, today bool) []Step {
	type gathered struct {
		Step
		slot  slot
		given map[string]bool
	}
	var all []*gathered
	bySlot := map[slot]*gathered{}
	for i := range findings {
		f := &findings[i]
		for j, s := range slotsOf(f) {
			step, g := f.Steps[j], bySlot[s]
			if g == nil {
				g = &gathered{slot: s, given: map[string]bool{"": true}}
				g.Step = Step{When: s.when, Do: s.do, Owner: s.owner, Optional: s.optional, Remedy: step.Remedy}
				g.Scripted = today && s.when == readiness.Before && s.rank <= migrations
				all, bySlot[s] = append(all, g), g
			}
			g.Findings = append(g.Findings, f.ID)
			if g.given[step.Run] {
				continue
			}
			g.given[step.Run], g.Commands = true, append(g.Commands, step.Run)
			if g.Scripted {
				g.Actions = append(g.Actions, step.Action)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *gathered) int { return a.slot.compare(b.slot) })
	steps := make([]Step, len(all))
	for i, g := range all {
		steps[i] = g.Step
		steps[i].Run = strings.Join(g.Commands, "\n")
	}
	return steps
}

// withUpgrade puts the upgrade between the steps, and ends them with a look at the result.
func withUpgrade(steps []Step, upgrade readiness.Step, othersFollow bool) []Step {
	at, _ := slices.BinarySearchFunc(steps, readiness.During, func(step Step, when readiness.When) int {
		return compareTimes(step.When, when)
	})
	step := Step{When: upgrade.When, Do: upgrade.Do, Run: upgrade.Run, Owner: ClusterAdmin, Findings: []string{}}
	if step.Run != "" {
		step.Commands = []string{step.Run}
	}
	return append(slices.Insert(steps, at, step), checkStep(othersFollow))
}

func checkStep(othersFollow bool) Step {
	step := Step{When: readiness.After, Do: "Check that nothing is broken.", Owner: ClusterAdmin, Findings: []string{}, Remedy: Recheck}
	if othersFollow {
		step.Do, step.Remedy = "Plan again, from the cluster as it is then.", Replan
	}
	return step
}
