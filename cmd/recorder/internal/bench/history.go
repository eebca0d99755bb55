//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"recorder/store/storetest"
)

func (b *bench) history(ctx context.Context) error {
	days := b.scaled(365)
	for name, days := range map[string]int{"h.db": days, "young.db": 8} {
		if err := storetest.Simulate(b.path(name), storetest.Options{Seed: b.seed, Days: days}); err != nil {
			return err
		}
	}
	// A week, since the simulated operators change something once a week.
	young := b.recorderJob("young.db", "diff", "--since", "7d").named("the same on 8 days of history")
	if err := b.compare(ctx, b.recorderJob("h.db", "diff", "--since", "7d"), young); err != nil {
		return err
	}
	var jobs []job
	for line := range strings.SplitSeq(fmt.Sprintf("diff --since 1d|diff --since last-upgrade|diff --since %[1]dd|diff --since %[1]dd -o json|diff --since %[1]dd -o markdown|"+
		"log|log -o json|versions|versions -o json|versions -o yaml|clients|clients -o json|clients --all|clients --all -o json|"+
		"report|report -o json|report -o yaml|report -o markdown|report -o junit|report -o sarif|report -o html|db verify|db export|db prune --before 90d --dry-run", days), "|") {
		jobs = append(jobs, b.recorderJob("h.db", strings.Fields(line)...))
	}
	jobs = append(jobs, b.recorderJob("h.db", "db", "backup", b.path("copy.db")).afresh(b.path("copy.db")))
	if err := b.each(ctx, jobs...); err != nil {
		return err
	}
	info, err := os.Stat(b.path("h.db"))
	if err == nil {
		fmt.Printf("\nThe history of %d days takes %d MB.\n", days, info.Size()/1e6)
	}
	return err
}
