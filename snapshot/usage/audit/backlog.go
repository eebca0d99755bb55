package audit

import (
	"time"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// backlog holds one worker's calls until they are counted. Counting many together, row by row,
// fetches each row from another core's cache once. The zero backlog is ready to use.
type backlog struct {
	hits []hit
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
	micros  int64
	id      snapshot.RequestID
	verb    snapshot.Verbs
	outcome snapshot.Outcomes
	touches bool
	object  snapshot.ObjectName
	// next is the row's next hit, or zero.
	next int
}

type row struct {
	build snapshot.Build
	api   snapshot.API
	// lasting is set for a built-in GA version. A CRD can drop even its v1, with no warning.
	lasting bool

	// The rest is about the row's hits, if it is waiting.
	waiting, deprecated bool
	first, last         int
}

func (b *backlog) add(calls []call) {
	for i := range calls {
		c := &calls[i]
		if len(c.row) == 0 || i+1 < len(calls) && calls[i+1].absorb(c) {
			continue
		}
		row, at := b.row(c.row), len(b.hits)
		b.hits = append(b.hits, hit{micros: c.micros, id: c.id, verb: c.verb, outcome: c.outcome})
		if h := &b.hits[at]; c.onObject && (c.deprecated || !row.lasting) {
			h.touches, h.object = true, snapshot.ObjectName{Namespace: b.name(c.namespace), Name: b.name(c.name)}
		}
		if row.waiting {
			b.hits[row.last].next = at
		} else {
			row.waiting, row.first, b.waiting = true, at, append(b.waiting, row)
		}
		row.last, row.deprecated = at, row.deprecated || c.deprecated
	}
}

// flush counts the calls in a tally.
func (b *backlog) flush(into *snapshot.Tally) {
	for _, row := range b.waiting {
		calls := into.Of(row.build, row.api)
		calls.Deprecated = calls.Deprecated || row.deprecated
		for h := &b.hits[row.first]; ; h = &b.hits[h.next] {
			received := time.UnixMicro(h.micros).UTC()
			calls.Add(h.id, received, h.verb, h.outcome)
			if h.touches {
				calls.Touch(snapshot.Touch{ObjectName: h.object, Verbs: h.verb, Last: received})
			}
			if h.next == 0 {
				break
			}
		}
		row.waiting, row.deprecated = false, false
	}
	b.hits, b.waiting, b.newSize = b.hits[:0], b.waiting[:0], 0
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
	const rowSize = 112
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
