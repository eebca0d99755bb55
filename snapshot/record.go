package snapshot

import (
	"cmp"
	"slices"
	"time"
)

// Record is what one source yielded when it was last read: its facts, and how far they go.
// It is stored, replaced and carried over as one, so facts never part from their coverage.
type Record struct {
	Coverage Coverage `json:"coverage"`
	// Scope names the namespaces that were read, or is empty for the whole cluster.
	Scope []string `json:"scope,omitempty"`
	Parts []Part   `json:"parts,omitempty"`
}

// Part is as much of a source as succeeds or fails together, such as the list of one resource.
type Part struct {
	// Name is the same in every reading of the source.
	Name string `json:"name"`
	// Problem is why the part could not be read. Its facts are then from an earlier reading, if any.
	Problem string `json:"problem,omitempty"`
	// CarriedFrom is when that earlier reading was.
	CarriedFrom time.Time `json:"carriedFrom,omitzero"`
	Facts
}

// Facts are what sources find in a cluster's current state. Each source fills the kinds that it knows.
type Facts struct {
	Namespaces []Namespace     `json:"namespaces,omitempty"`
	Lists      []ObjectList    `json:"lists,omitempty"`
	Admission  []AdmissionRule `json:"admission,omitempty"`
	Referrers  []Referrer      `json:"referrers,omitempty"`
	Releases   []HelmRelease   `json:"releases,omitempty"`
	// Requested are the deprecated APIs that the API server's metrics show calls to.
	Requested []API `json:"requested,omitempty"`
	// Counted are the calls that OpenShift's APIRequestCount objects show.
	Counted []CountedCalls `json:"counted,omitempty"`
	// Rounds are samples of the request counters. They add up in Counts, and are not stored with the record.
	Rounds []Round `json:"-"`
	// Prometheus are the services that look like one, as NAMESPACE/SERVICE:PORT.
	Prometheus []string `json:"prometheus,omitempty"`
}

func (f *Facts) add(other Facts) {
	f.Namespaces = append(f.Namespaces, other.Namespaces...)
	f.Lists = append(f.Lists, other.Lists...)
	f.Admission = append(f.Admission, other.Admission...)
	f.Referrers = append(f.Referrers, other.Referrers...)
	f.Releases = append(f.Releases, other.Releases...)
	f.Requested = append(f.Requested, other.Requested...)
	f.Counted = append(f.Counted, other.Counted...)
	f.Rounds = append(f.Rounds, other.Rounds...)
	f.Prometheus = append(f.Prometheus, other.Prometheus...)
}

// After returns the record with each failed part holding the facts of the previous
// record, so that an outage does not clear a finding.
func (r Record) After(previous Record) Record {
	earlier := map[string]Part{}
	for _, part := range previous.Parts {
		earlier[part.Name] = part
	}
	r.Parts = slices.Clone(r.Parts)
	for i, part := range r.Parts {
		before, known := earlier[part.Name]
		if known && part.Problem != "" && before.wasRead() {
			r.Parts[i].Facts, r.Parts[i].CarriedFrom = before.Facts, cmp.Or(before.CarriedFrom, previous.Coverage.To)
		}
	}
	return r
}

func (p Part) wasRead() bool { return p.Problem == "" || !p.CarriedFrom.IsZero() }

// Records hold at most one record for each source.
type Records []Record

// Of finds the record of a source.
func (rs Records) Of(source Source) (Record, bool) {
	for _, record := range rs {
		if record.Coverage.Source == source {
			return record, true
		}
	}
	return Record{}, false
}

// With returns the records after a newer scan. A source that it did not read keeps its record.
func (rs Records) With(newer Records) Records {
	all := slices.DeleteFunc(slices.Clone(rs), func(record Record) bool {
		_, replaced := newer.Of(record.Coverage.Source)
		return replaced
	})
	for _, record := range newer {
		previous, _ := rs.Of(record.Coverage.Source)
		all = append(all, record.After(previous))
	}
	return all
}

// Scan is the evidence from a cluster's current state: the newest record of each source, and all their facts.
type Scan struct {
	Records Records
	Facts
}

// NewScan puts the facts of the records together.
func NewScan(records Records) Scan {
	scan := Scan{Records: records}
	for _, record := range records {
		for _, part := range record.Parts {
			first := len(scan.Lists)
			scan.add(part.Facts)
			for i := first; i < len(scan.Lists); i++ {
				scan.Lists[i].Problem = part.Problem
			}
		}
	}
	return scan
}
