package plan

import (
	"slices"

	"recorder/diff/readiness"
	"recorder/snapshot"
)

// place gives each finding one stage. A blocker stands at the first upgrade that it blocks, which is the
// last time to fix it. A deprecation waits for the last stage, and any other warning stands where it first applies.
// The result takes over the memory of the passages' findings.
func place(passages []readiness.Passage) [][]readiness.Finding {
	type spot struct {
		stage   int
		finding *readiness.Finding
	}
	spots, sightings := map[string]spot{}, map[string]int{}
	goal := passages[len(passages)-1].To
	for stage, passage := range passages {
		for i := range passage.Findings {
			f := &passage.Findings[i]
			if f.Severity == readiness.Info || isForLater(f, passage.To, goal) {
				continue
			}
			sightings[f.ID]++
			earlier, seen := spots[f.ID]
			if !seen || earlier.finding.Severity != readiness.Blocker && (f.Severity == readiness.Blocker || f.Deprecation) {
				spots[f.ID] = spot{stage, f}
			}
		}
	}
	placed := make([][]readiness.Finding, len(passages))
	for stage, passage := range passages {
		placed[stage] = passage.Findings[:0]
		for i, f := range passage.Findings {
			usedElsewhere := f.Rule == readiness.UnusedWaiver && sightings[f.ID] < len(passages)
			if spots[f.ID].finding == &passage.Findings[i] && !usedElsewhere {
				placed[stage] = append(placed[stage], f)
			}
		}
	}
	return placed
}

// isForLater reports whether a finding is on a file that is written for the goal, at a version that a later stage brings.
func isForLater(f *readiness.Finding, stage, goal snapshot.Surface) bool {
	gv := snapshot.ParseGroupVersion(f.API)
	serves := func(surface snapshot.Surface) bool {
		if f.Resource == "" {
			return slices.Contains(surface.Groups[gv.Group].Versions, gv.Version)
		}
		return surface.Serves(snapshot.API{Group: gv.Group, Version: gv.Version, Resource: f.Resource})
	}
	return f.File != "" && serves(goal) && !serves(stage)
}
