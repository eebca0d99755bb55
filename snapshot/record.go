package snapshot

import "slices"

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
	Facts
}

// Facts are what sources find in a cluster's current state. Each source fills the kinds that it knows.
type Facts struct {
	Namespaces []Namespace     `json:"namespaces,omitempty"`
	Lists      []ObjectList    `json:"lists,omitempty"`
	Admission  []AdmissionRule `json:"admission,omitempty"`
	Releases   []HelmRelease   `json:"releases,omitempty"`
	// Requested are the deprecated APIs that the API server's metrics show calls to.
	Requested []API `json:"requested,omitempty"`
	// Counted are the calls that OpenShift's APIRequestCount objects show.
	Counted []CountedCalls `json:"counted,omitempty"`
}

func (f *Facts) add(other Facts) {
	f.Namespaces = append(f.Namespaces, other.Namespaces...)
	f.Lists = append(f.Lists, other.Lists...)
	f.Admission = append(f.Admission, other.Admission...)
	f.Releases = append(f.Releases, other.Releases...)
	f.Requested = append(f.Requested, other.Requested...)
	f.Counted = append(f.Counted, other.Counted...)
}

// After returns the record with each failed part holding the facts of the previous
// record, so that an outage does not clear a finding.
func (r Record) After(previous Record) Record {
	earlier := map[string]Facts{}
	for _, part := range previous.Parts {
		earlier[part.Name] = part.Facts
	}
	r.Parts = slices.Clone(r.Parts)
	for i, part := range r.Parts {
		if facts, known := earlier[part.Name]; known && part.Problem != "" {
			r.Parts[i].Facts = facts
		}
	}
	return r
}
