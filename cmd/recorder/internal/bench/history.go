//go:build unix

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"recorder/store/storetest"
)

func (b *bench) history(ctx context.Context) error {
	// The simulated operators change something each week, so whole weeks end on a day with changes.
	// The young history is just old enough to fill the window of calls.
	days := 7*b.scaled(52) + 1
	for name, days := range map[string]int{"h.db": days, "young.db": 7*5 + 1} {
		if err := storetest.Simulate(b.path(name), storetest.Options{Seed: b.seed, Days: days}); err != nil {
			return err
		}
	}
	young := b.recorderJob("young.db", "diff", "--since", "1d").named("the same on five weeks of history")
	if err := b.compare(ctx, b.recorderJob("h.db", "diff", "--since", "1d"), young); err != nil {
		return err
	}
	var jobs []job
	for _, command := range []struct{ line, formats string }{
		{"diff --since 7d", "table"},
		{"diff --since last-upgrade", "table"},
		{fmt.Sprintf("diff --since %dd", days-1), "table json yaml markdown"},
		{"diff --against " + b.path("young.db"), "table"},
		{"log", "table json yaml"},
		{"log widget7s", "table json"},
		{"versions", "table json yaml"},
		{"clients", "table json yaml"},
		{"clients --all", "table json yaml"},
		{"report", "table json yaml markdown junit sarif html"},
		{"report --since 7d", "table"},
		{fmt.Sprintf("report --since %dd", days), "table"},
		{"plan", "table json markdown script"},
		{"operators", "table json"},
	} {
		for format := range strings.FieldsSeq(command.formats) {
			jobs = append(jobs, b.recorderJob("h.db", append(strings.Fields(command.line), "-o", format)...))
		}
	}
	if err := errors.Join(b.each(ctx, jobs...), b.care(ctx), b.fleet(ctx)); err != nil {
		return err
	}
	info, err := os.Stat(b.path("h.db"))
	if err != nil {
		return err
	}
	fmt.Printf("\nThe history of %d days takes %d MB.\n\n", days, info.Size()/1e6)

	// A daemon serves its history while its cluster is down.
	down := httptest.NewServer(
		http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }),
	)
	defer down.Close()
	const kubeconfig = `{"current-context": "down", "contexts": [{"name": "down", "context": {"cluster": "down"}}],` +
		` "clusters": [{"name": "down", "cluster": {"server": %q}}]}`
	if err := os.WriteFile(b.path("kubeconfig"), fmt.Appendf(nil, kubeconfig, down.URL), 0o600); err != nil {
		return err
	}
	return b.endpoints(ctx, b.path("kubeconfig"))
}

// care times the db commands.
func (b *bench) care(ctx context.Context) error {
	export, copied := b.recorderJob("h.db", "db", "export"), b.path("copy.db")
	if err := b.save(ctx, export, "export.jsonl"); err != nil {
		return err
	}
	return b.each(ctx, b.recorderJob("h.db", "db", "verify"), export, b.recorderJob("h.db", "db", "export", "--salvage"),
		b.recorderJob("copy.db", "db", "import", b.path("export.jsonl")).afresh(copied),
		b.recorderJob("h.db", "db", "backup", copied).afresh(copied),
		b.recorderJob("h.db", "db", "prune", "--before", "90d", "--dry-run"))
}

func (b *bench) fleet(ctx context.Context) error {
	if err := b.save(ctx, b.recorderJob("h.db", "report", "-o", "json"), "report.json"); err != nil {
		return err
	}
	report, err := os.ReadFile(b.path("report.json"))
	if err != nil {
		return err
	}
	var paths []string
	for i := range b.scaled(20) {
		name := fmt.Sprint("cluster-", i)
		paths = append(paths, b.path(name+".json"))
		if err := os.WriteFile(paths[i], bytes.Replace(report, []byte("simulated"), []byte(name), 1), 0o600); err != nil {
			return err
		}
	}
	var jobs []job
	for format := range strings.FieldsSeq("table json yaml markdown") {
		fleet := b.recorderJob("h.db", append([]string{"fleet", "-o", format}, paths...)...)
		jobs = append(jobs, fleet.named(fmt.Sprintf("`fleet -o %s` of %d reports", format, len(paths))))
	}
	return b.each(ctx, jobs...)
}
