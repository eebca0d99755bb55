package store

import (
	"cmp"
	"slices"

	"recorder/snapshot"
)

// format1Scan is the one document in which format 1 kept all sources. All else in format 1 is valid in format 2.
type format1Scan struct {
	Coverage   []snapshot.Coverage      `json:"coverage"`
	Scope      []string                 `json:"scope"`
	Namespaces []snapshot.Namespace     `json:"namespaces"`
	Lists      []format1List            `json:"lists"`
	Admission  []snapshot.AdmissionRule `json:"admission"`
	Releases   []snapshot.HelmRelease   `json:"releases"`
	Requested  []snapshot.API           `json:"requested"`
	Counted    []snapshot.CountedCalls  `json:"counted"`
}

type format1List struct {
	snapshot.ResourceID
	Problem string            `json:"problem"`
	Count   int               `json:"count"`
	Writers []snapshot.Writer `json:"writers"`
	Objects []snapshot.Object `json:"objects"`
}

// records gives each source that was read a record. The parts have the names that the
// sources give them, so that the facts carry over if the next reading fails.
func (s *format1Scan) records() []snapshot.Record {
	var records []snapshot.Record
	for _, coverage := range s.Coverage {
		if coverage.State == snapshot.Skipped {
			continue
		}
		record := snapshot.Record{Coverage: coverage}
		switch coverage.Source {
		case snapshot.SourceObjects:
			record.Scope = s.Scope
			record.Parts = s.objectParts()
		case snapshot.SourceHelm:
			record.Scope = s.Scope
			record.Parts = []snapshot.Part{{Name: "secrets", Releases: s.Releases}}
		case snapshot.SourceMetrics:
			record.Parts = []snapshot.Part{
				{Name: "/metrics", Requested: s.Requested},
				{Name: "apirequestcounts", Counted: s.Counted},
			}
		}
		records = append(records, record)
	}
	slices.SortFunc(records, func(a, b snapshot.Record) int { return cmp.Compare(a.Coverage.Source, b.Coverage.Source) })
	return records
}

func (s *format1Scan) objectParts() []snapshot.Part {
	var parts []snapshot.Part
	positions := map[string]int{}
	named := func(name string) *snapshot.Part {
		if _, exists := positions[name]; !exists {
			positions[name] = len(parts)
			parts = append(parts, snapshot.Part{Name: name})
		}
		return &parts[positions[name]]
	}
	for _, list := range s.Lists {
		part := named(list.String())
		part.Problem = list.Problem
		part.Lists = []snapshot.ObjectList{{ResourceID: list.ResourceID, Count: list.Count, Writers: list.Writers, Objects: list.Objects}}
	}
	if len(s.Namespaces) > 0 {
		named("namespaces").Namespaces = s.Namespaces
	}
	for _, rule := range s.Admission {
		part := named("rules of " + rule.Holder.String())
		part.Admission = append(part.Admission, rule)
	}
	return parts
}

func (r *Reader) format1Records(brief bool) ([]snapshot.Record, error) {
	scan, err := getDocument[format1Scan](r, numbered(scanKind, r.head.Scan))
	if err != nil {
		return nil, err
	}
	records := scan.records()
	if brief {
		for i := range records {
			records[i] = records[i].Brief()
		}
	}
	return records, nil
}

// noteFormat1Days takes all the segments for those of format 1.
func (h *head) noteFormat1Days() {
	for _, s := range h.Segments {
		h.Format1Through = max(h.Format1Through, s.Last)
	}
}

// asInFormat1 puts rows together that differ only by workload. Format 1 knew
// none, so a log that is fed again would otherwise count beside its own rows.
func asInFormat1(rows []*snapshot.Calls) []*snapshot.Calls {
	var joined snapshot.Tally
	for _, row := range rows {
		build := row.Build
		build.Workload = ""
		joined.Of(build, row.API).Merge(row)
	}
	return joined.Rows()
}

// migrate brings a history to the current format, within the transaction of its first write.
func (w *Writer) migrate() error {
	w.head.Format = format
	if w.head.Scan == 0 {
		return nil
	}
	records, err := w.Records()
	if err != nil {
		return err
	}
	if err := w.remove(numbered(scanKind, w.head.Scan)); err != nil {
		return err
	}
	w.head.Scan = 0
	return w.putRecords(records)
}
