package store

import (
	"encoding/json"
	"slices"

	"recorder/snapshot"
)

// Scan joins the records into one scan.
func (r *Reader) Scan() (snapshot.Scan, error) { return scanOf(r.Records()) }

// ScanOfWriters is Scan without the objects and releases, which are most of it.
func (r *Reader) ScanOfWriters() (snapshot.Scan, error) { return scanOf(r.BriefRecords()) }

func scanOf(records []snapshot.Record, err error) (snapshot.Scan, error) {
	var scan snapshot.Scan
	order := []snapshot.Source{snapshot.SourceObjects, snapshot.SourceHelm, snapshot.SourceMetrics}
	slices.SortFunc(records, func(a, b snapshot.Record) int {
		return slices.Index(order, a.Coverage.Source) - slices.Index(order, b.Coverage.Source)
	})
	for _, record := range records {
		scan.Coverage = append(scan.Coverage, record.Coverage)
		if record.Scope != nil {
			scan.Scope = record.Scope
		}
		for _, part := range record.Parts {
			for _, list := range part.Lists {
				list.Problem = part.Problem
				scan.Lists = append(scan.Lists, list)
			}
			scan.Namespaces = append(scan.Namespaces, part.Namespaces...)
			scan.Admission = append(scan.Admission, part.Admission...)
			scan.Releases = append(scan.Releases, part.Releases...)
			scan.Requested = append(scan.Requested, part.Requested...)
			scan.Counted = append(scan.Counted, part.Counted...)
		}
	}
	return scan, err
}

// PutScan replaces the records of the scan's sources.
func (w *Writer) PutScan(scan snapshot.Scan) error {
	data, err := json.Marshal(scan)
	if err != nil {
		return err
	}
	var whole format1Scan
	if err := json.Unmarshal(data, &whole); err != nil {
		return err
	}
	records := whole.records()
	for _, coverage := range scan.Coverage {
		if coverage.State == snapshot.Skipped {
			records = append(records, snapshot.Record{Coverage: coverage})
		}
	}
	return w.putRecords(records)
}
