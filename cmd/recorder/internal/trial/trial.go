// Package trial tries a target on the things themselves: CRDs, manifests and live objects go past the
// API server's own code, and only what it would refuse or prune goes on to the rules.
package trial

import (
	"cmp"
	"context"

	"recorder/diff/readiness"
	"recorder/diff/schema/impact"
	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/lifecycle"
)

// Material is what a trial needs beyond the input of the rules.
type Material struct {
	// Target has the target's CRDs whole, and Defined those among the manifests.
	Target, Defined []snapshot.Definition
	Manifests       *Manifests
	// Live is nil if there is no cluster to ask.
	Live *cluster.Client
	// SkipContents leaves the objects unread, and accepts the gap.
	SkipContents bool
}

// Run returns the input with its Trial filled in. What cannot be read is named there, and is no error.
func Run(ctx context.Context, input readiness.Input, material Material) (readiness.Input, error) {
	release := cmp.Or(input.Target.Future(input.Now).Release.Minor, lifecycle.Newest)
	input.Trial = impact.Trial{Release: release, SkipsContents: material.SkipContents}

	replacing, err := installs(ctx, input, material.Target, material.Live)
	if err != nil {
		return input, err
	}
	beside, err := installs(ctx, input, material.Defined, material.Live)
	if err != nil {
		return input, err
	}
	input.Trial.CRDs = refusedCRDs(ctx, release, append(replacing, beside...))
	input.Target.CRDs = asApplied(input.Target.CRDs, replacing)

	future := input.Target.Future(input.Now)
	input.Trial.Manifests = material.Manifests.judge(ctx, definers(input, future), input.Schemas, release)
	input.Trial.Rewrites = Rewrites(ctx, input, material)
	if material.Live == nil || material.SkipContents {
		return input, ctx.Err()
	}
	routes, err := impact.Routes(input.Now, future, input.Schemas)
	if err != nil {
		return input, err
	}
	input.Trial.Contents = readContents(ctx, material.Live, input, routes)
	notePruning(input.Trial, replacing)
	return input, ctx.Err()
}
