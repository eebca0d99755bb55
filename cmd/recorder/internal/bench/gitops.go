//go:build unix

package main

import (
	"context"
	"fmt"

	"recorder/snapshot/usage/manifests/manifeststest"
)

// renderEach pipes every overlay and chart under $1 to pluto, whose exit codes 2 to 4 mean that it found something.
const renderEach = `set -o pipefail
detect() { "$pluto" detect - -t k8s=v1.25.0 || [[ $? == [234] ]]; }
pluto=$2
for overlay in "$1"/apps/*/overlays/*; do "$3" build "$overlay" | detect || exit; done
for chart in "$1"/charts/*; do "$4" template "$chart" --kube-version 1.25.0 | detect || exit; done`

func (b *bench) gitops(ctx context.Context) error {
	repository, overlays, charts := b.path("repository"), b.scaled(200), b.scaled(50)
	if err := manifeststest.WriteGitOps(repository, b.seed, overlays, charts); err != nil {
		return err
	}
	var tools job
	if b.pluto != "" && b.kustomize != "" && b.helm != "" {
		tools.name = "`kustomize build` and `helm template` of each, piped to `pluto detect`"
		tools.argv = []string{"bash", "-c", renderEach, "bash", repository, b.pluto, b.kustomize, b.helm}
	}
	check := b.recorderJob("h.db", "check", "--target", "1.25", repository)
	return b.compare(ctx, check.named(fmt.Sprintf("`check` on %d overlays and %d charts", overlays, charts)), tools)
}
