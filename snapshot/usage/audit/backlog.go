package audit

import (
	"time"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// backlog holds one worker's calls until they are counted. Counting many together fetches each
// row from another core's cache once, not once for each chunk. The zero backlog is ready to use.
type backlog struct {
	hits    []hit
	touches []touch
	// waiting are the rows that have hits.
	waiting []*row

	// rows and names turn bytes into names once, not for each event.
	rows  map[string]*row
	names map[string]string
	// indexSize is roughly the memory that they take, and newSize the part added since the last flush.
	indexSize, newSize int
}

// hit is a call that no longer points into its chunk.
type hit struct {
	row        *row
	micros     int64
	id         snapshot.RequestID
	verb       snapshot.Verbs
	outcome    snapshot.Outcomes
	deprecated bool
}

// touch is the object of one of the hits.
type touch struct {
	snapshot.ObjectName
	hit int
}

type row struct {
	build snapshot.Build
	api   snapshot.API
	// lasting is set for a built-in GA version. A CRD can drop even its v1, with no warning.
	lasting bool
	waiting bool
	// calls is set only during a flush, so that it keeps no spooled tally in memory.
	calls *snapshot.Calls
}

func (b *backlog) add(calls []call) {
	for i := range calls {
		c := &calls[i]
		if len(c.row) == 0 || i+1 < len(calls) && calls[i+1].absorb(c) {
			continue
		}
		row := b.row(c.row)
		if !row.waiting {
			row.waiting, b.waiting = true, append(b.waiting, row)
		}
		if c.onObject && (c.deprecated || !row.lasting) {
			b.touches = append(b.touches, touch{snapshot.ObjectName{Namespace: b.name(c.namespace), Name: b.name(c.name)}, len(b.hits)})
		}
		b.hits = append(b.hits, hit{row, c.micros, c.id, c.verb, c.outcome, c.deprecated})
	}
}

// flush counts the calls in a tally.
func (b *backlog) flush(into *snapshot.Tally) {
	for _, row := range b.waiting {
		row.calls = into.Of(row.build, row.api)
	}
	for _, h := range b.hits {
		h.row.calls.Add(h.id, time.UnixMicro(h.micros).UTC(), h.verb, h.outcome)
		if h.deprecated {
			h.row.calls.Deprecated = true
		}
	}
	for _, t := range b.touches {
		h := &b.hits[t.hit]
		h.row.calls.Touch(snapshot.Touch{ObjectName: t.ObjectName, Verbs: h.verb, Last: time.UnixMicro(h.micros).UTC()})
	}
	for _, row := range b.waiting {
		row.calls, row.waiting = nil, false
	}
	b.hits, b.touches, b.waiting, b.newSize = b.hits[:0], b.touches[:0], b.waiting[:0], 0
}

func (b *backlog) row(key []byte) *row {
	if known := b.rows[string(key)]; known != nil {
		return known
	}
	if b.rows == nil {
		b.rows, b.names = map[string]*row{}, map[string]string{}
	}
	rest := key
	next := func() string {
		var name []byte
		name, rest = unpack(rest)
		return b.name(name)
	}
	added := &row{
		build: snapshot.Build{User: collapse(next()), UserAgent: next()},
		api:   snapshot.API{Group: next(), Version: next(), Resource: next()},
	}
	added.lasting = snapshot.IsGA(added.api.Version) && lifecycle.HasGroup(added.api.Group)
	b.rows[string(key)] = added
	const rowSize = 96
	b.grow(rowSize + len(key))
	return added
}

func (b *backlog) name(raw []byte) string {
	raw = bounded(raw)
	name, found := b.names[string(raw)]
	if !found {
		key := string(raw)
		name = clean(key)
		b.names[key] = name
		b.grow(len(key))
	}
	return name
}

// grow notes a new entry of rows or names.
func (b *backlog) grow(content int) {
	const entrySize = 80
	b.indexSize, b.newSize = b.indexSize+entrySize+content, b.newSize+entrySize+content
}
