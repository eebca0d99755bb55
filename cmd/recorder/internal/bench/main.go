//go:build unix

// Command bench times the built recorder beside its baselines, on inputs generated from a
// seed, and prints a Markdown table for each suite. `make bench` runs it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
)

// bench is one run of the benchmarks.
type bench struct {
	recorder, pluto, kubeconfig, auditLog string
	kustomize, helm                       string
	seed                                  uint64
	scale                                 float64
	runs                                  int
	// routeCRD is the path of Gateway API's CRD for HTTPRoute.
	routeCRD, kubectlValidate string
	// dir holds the inputs of the current suite.
	dir string
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == launchArgument {
		launch(os.Args[2:])
		return
	}
	var b bench
	flag.StringVar(&b.recorder, "recorder", "bin/recorder", "the binary to time")
	flag.StringVar(&b.pluto, "pluto", "", "a pluto binary to time beside it")
	flag.StringVar(&b.kustomize, "kustomize", "", "a kustomize binary, to feed pluto")
	flag.StringVar(&b.helm, "helm", "", "a helm binary, to feed pluto")
	flag.StringVar(&b.kubectlValidate, "kubectl-validate", "", "a kubectl-validate binary to time beside it")
	flag.StringVar(&b.routeCRD, "route-crd", "", "a file with Gateway API's CRD for HTTPRoute, v1.0 or later")
	flag.StringVar(&b.kubeconfig, "kubeconfig", "", "only read this cluster, and start none")
	flag.StringVar(&b.auditLog, "audit-log", "", "a plain audit log to time before the generated ones")
	flag.Uint64Var(&b.seed, "seed", 1, "seed of the inputs")
	flag.Float64Var(&b.scale, "scale", 1, "size of the inputs, as a multiple of the usual")
	flag.IntVar(&b.runs, "runs", 5, "timed runs of each command, after one to warm caches")
	suites := flag.String("suites", "audit,cluster,files,gitops,history,plan,prometheus,samples,schemas", "the suites to run")
	flag.Parse()
	if err := b.run(strings.Split(*suites, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(chosen []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	b.recorder, err = filepath.Abs(b.recorder)
	if err != nil {
		return err
	}
	for _, suite := range []struct {
		name string
		run  func(context.Context) error
	}{{"audit", b.audit}, {"cluster", b.cluster}, {"files", b.files}, {"gitops", b.gitops}, {"history", b.history},
		{"prometheus", b.prometheus}, {"samples", b.yearOfSamples}, {"plan", b.plan}, {"schemas", b.schemas}} {
		if !slices.Contains(chosen, suite.name) {
			continue
		}
		b.dir, err = os.MkdirTemp("", "recorder-bench")
		if err != nil {
			return err
		}
		fmt.Printf("\n## %s, seed %d, scale %g\n\n", suite.name, b.seed, b.scale)
		fmt.Println("| Work | Time | Peak memory | Baseline | Its time | Its memory | Ratio |\n|---|--:|--:|---|--:|--:|--:|")
		if err := errors.Join(suite.run(ctx), os.RemoveAll(b.dir)); err != nil {
			return fmt.Errorf("%s: %w", suite.name, err)
		}
	}
	return nil
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) scaled(usual int) int { return max(1, int(float64(usual)*b.scale)) }
