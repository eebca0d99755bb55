package audit

import (
	"time"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// batch counts calls in a tally. It turns bytes into names once for each row, not for each event.
type batch struct {
	tally *snapshot.Tally
	rows  map[string]row
	names map[string]string
	// indexSize is roughly the memory that rows and names take.
	indexSize int
}

type row struct {
	*snapshot.Calls
	// lasting is set for a built-in GA version. A CRD can drop even its v1, with no warning.
	lasting bool
}

func newBatch(tally *snapshot.Tally) *batch {
	return &batch{tally: tally, rows: map[string]row{}, names: map[string]string{}}
}

func (b *batch) add(calls []call) {
	for i := range calls {
		c := &calls[i]
		if len(c.row) == 0 || i+1 < len(calls) && calls[i+1].absorb(c) {
			continue
		}
		row, received := b.row(c.row), time.UnixMicro(c.micros).UTC()
		row.Add(c.id, received, c.verb, c.outcome)
		if c.deprecated {
			row.Deprecated = true
		}
		if c.onObject && (c.deprecated || !row.lasting) {
			object := snapshot.ObjectName{Namespace: b.name(c.namespace), Name: b.name(c.name)}
			row.Touch(snapshot.Touch{ObjectName: object, Verbs: c.verb, Last: received})
		}
	}
}

// entrySize is roughly what a map's entry takes beside the text of its key.
const entrySize = 80

func (b *batch) row(key []byte) row {
	if known, found := b.rows[string(key)]; found {
		return known
	}
	rest := key
	next := func() string {
		var name []byte
		name, rest = unpack(rest)
		return b.name(name)
	}
	build := snapshot.Build{User: collapse(next()), UserAgent: next()}
	api := snapshot.API{Group: next(), Version: next(), Resource: next()}
	added := row{b.tally.Of(build, api), snapshot.IsGA(api.Version) && lifecycle.HasGroup(api.Group)}
	b.rows[string(key)] = added
	b.indexSize += entrySize + len(key)
	return added
}

func (b *batch) name(raw []byte) string {
	raw = bounded(raw)
	name, found := b.names[string(raw)]
	if !found {
		key := string(raw)
		name = clean(key)
		b.names[key] = name
		b.indexSize += entrySize + len(key)
	}
	return name
}
