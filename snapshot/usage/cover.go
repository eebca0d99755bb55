package usage

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/usage/source"
)

// Cover says, for each source, how far the evidence can be trusted at the end of its window.
func Cover(evidence *snapshot.Evidence, options Options) []snapshot.Coverage {
	var all []snapshot.Coverage
	for _, source := range sources {
		coverage, expected := coverOne(source, evidence, options.Namespaces)
		if !expected {
			continue
		}
		coverage.Source = source.Name
		age := evidence.Window.To.Sub(coverage.To)
		switch {
		case source.PartOf != "" && coverage.State == snapshot.Complete:
			// It has no gap to accept, and may make up for another source's.
		case source.PartOf != "" && coverage.State != snapshot.Missing && options.Skips(source.Name):
			coverage.State = snapshot.Skipped // and still says why it makes up for none
		case options.Skips(source.Name):
			coverage = skipped(source.Name)
		case coverage.State == snapshot.Complete && age > snapshot.MaxAge:
			coverage.State, coverage.Detail, coverage.Remedy = snapshot.Stale, snapshot.Span(age)+" old", snapshot.ReadAgain
		}
		all = append(all, coverage)
	}
	return all
}

// coverOne reports false for a source that comes only with a question, and did not.
func coverOne(from source.Source, evidence *snapshot.Evidence, namespaces []string) (coverage snapshot.Coverage, expected bool) {
	if from.Cover != nil {
		return from.Cover(evidence), true
	}
	record, found := evidence.Scan.Records.Of(from.Name)
	if !found {
		return snapshot.NotRecorded(from.Name), from.Read != nil
	}
	return coverRecord(record, namespaces), true
}

// coverRecord lets a record of some namespaces answer for those alone.
func coverRecord(record snapshot.Record, asked []string) snapshot.Coverage {
	coverage := record.Coverage
	if len(record.Scope) == 0 {
		return coverage
	}
	coverage.Detail = "namespace " + strings.Join(record.Scope, ", ") + " only: " + coverage.Detail
	unread := func(namespace string) bool { return !slices.Contains(record.Scope, namespace) }
	if coverage.State == snapshot.Complete && (len(asked) == 0 || slices.ContainsFunc(asked, unread)) {
		coverage.State, coverage.Remedy = snapshot.Partial, snapshot.WidenScope
	}
	return coverage
}

func skipped(name snapshot.Source) snapshot.Coverage {
	return snapshot.Coverage{Source: name, State: snapshot.Skipped, Detail: "skipped"}
}

// forgetAfter is how long the facts of a source still count once it is skipped.
// Nothing reads it any more, so a finding that has been fixed would never clear.
const forgetAfter = 30 * 24 * time.Hour

// WithoutForgotten returns the scan less the parts that were last read long ago, and are now skipped or left out.
func WithoutForgotten(evidence *snapshot.Evidence, options Options) snapshot.Scan {
	horizon := evidence.Window.To.Add(-forgetAfter)
	records := slices.Clone(evidence.Scan.Records)
	for i, record := range records {
		records[i].Parts = slices.DeleteFunc(slices.Clone(record.Parts), func(part snapshot.Part) bool {
			unasked := options.Skips(record.Coverage.Source) || part.Problem == source.LeftOut
			return unasked && cmp.Or(part.CarriedFrom, record.Coverage.To).Before(horizon)
		})
	}
	return snapshot.NewScan(records)
}
