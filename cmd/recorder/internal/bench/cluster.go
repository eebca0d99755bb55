//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"recorder/cmd/recorder/internal/controlplane"
)

func (b *bench) cluster(ctx context.Context) error {
	kubectl, err := controlplane.Tool("kubectl")
	if err != nil {
		return err
	}
	if b.kubeconfig == "" {
		cluster, err := controlplane.Start(ctx, b.path("cluster"), "1.31")
		if err != nil {
			return err
		}
		defer cluster.Stop()
		if err := b.fill(ctx, cluster.Client(controlplane.Deployer, "gitops/2.9")); err != nil {
			return err
		}
		b.kubeconfig = cluster.Kubeconfig(controlplane.Admin)
	}
	surface := b.recorderJob("h.db", "snapshot", "--surface-only")
	live := b.recorderJob("none.db", "report", "--live")
	byHand := job{
		name: "`kubectl api-resources`, `get crd -o json`",
		argv: []string{"sh", "-c", `"$0" api-resources && "$0" get crd -o json`, kubectl},
	}
	pluto := job{name: "`pluto detect-all-in-cluster`", argv: []string{b.pluto, "detect-all-in-cluster"}, exits: []int{2, 3, 4}}
	first, unchanged := surface.named("first "+surface.name).afresh(b.path("h.db")), surface.named("unchanged "+surface.name)
	for _, pair := range [][2]job{{live, pluto}, {first, byHand}, {unchanged, byHand}, {b.recorderJob("h.db", "snapshot")},
		{b.recorderJob("h.db", "report")}, {b.recorderJob("h.db", "rbac")}} {
		if err := b.compare(ctx, pair[0], pair[1]); err != nil {
			return err
		}
	}
	fmt.Println()
	for _, j := range []job{live, first, unchanged} {
		if err := b.traffic(ctx, j); err != nil {
			return err
		}
	}
	return b.endpoints(ctx, b.kubeconfig)
}

// traffic prints the requests and bytes that a job logs.
func (b *bench) traffic(ctx context.Context, j job) error {
	if j.fresh != "" {
		if err := os.Remove(j.fresh); err != nil {
			return err
		}
	}
	var log bytes.Buffer
	args := slices.Concat(j.argv[1:], []string{"--kubeconfig", b.kubeconfig, "--log-level", "debug", "--log-format", "json"})
	cmd := exec.CommandContext(ctx, j.argv[0], args...)
	cmd.Stderr = &log
	_ = cmd.Run() // findings are no failure, and a failure logs no traffic
	var traffic struct{ Requests, Bytes int }
	for line := range bytes.Lines(log.Bytes()) {
		if json.Unmarshal(line, &traffic) == nil && traffic.Requests > 0 {
			fmt.Printf("- %s: %d requests, %.1f MB before compression\n", j.name, traffic.Requests, float64(traffic.Bytes)/1e6)
			return nil
		}
	}
	return fmt.Errorf("%s logged no traffic: %s", j.name, &log)
}
