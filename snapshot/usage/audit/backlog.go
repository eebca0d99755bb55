package audit

import (
	"strings"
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

	// rows and names copy and clean each name once, not for each event.
	rows  map[rowKey]*row
	names map[string]string
	// indexSize is roughly the memory that they take, and newSize the part added since the last flush.
	indexSize, newSize int
}

// hit is a call that no longer points into its chunk.
type hit struct {
	request
	outcome    snapshot.Outcomes
	deprecated bool
}

// request is what the stages of one request have in common.
type request struct {
	row      *row
	received time.Time
	id       snapshot.RequestID
	verb     snapshot.Verbs
}

// touch is the object, or the namespace of the collection, of one of the hits.
type touch struct {
	snapshot.ObjectName
	hit int
}

type row struct {
	key   rowKey
	build snapshot.Build
	api   snapshot.API
	// lasting is set for a built-in GA version. A CRD can drop even its v1, with no warning.
	lasting bool
	waiting bool
	// calls is set only during a flush, so that it keeps no spooled tally in memory.
	calls *snapshot.Calls
}

// add returns the row that the call will be counted in.
func (b *backlog) add(c *call) *row {
	row := b.row(c.rowKey)
	if !row.waiting {
		row.waiting, b.waiting = true, append(b.waiting, row)
	}
	at := b.hitOf(request{row, c.received, c.id, c.verb})
	b.hits[at].outcome |= c.outcome
	b.hits[at].deprecated = b.hits[at].deprecated || c.deprecated
	if (c.onObject || c.verb&snapshot.OnCollections != 0) && (c.deprecated || !row.lasting) {
		object := snapshot.ObjectName{Namespace: b.name(c.object.Namespace)}
		if c.onObject {
			object.Name = b.name(c.object.Name)
		}
		b.touches = appendIfNew(b.touches, touch{object, at})
	}
	return row
}

// hitOf returns the place of a request's hit. Stages that are neighbours in the log share one.
func (b *backlog) hitOf(r request) int {
	if len(b.hits) == 0 || b.hits[len(b.hits)-1].request != r {
		b.hits = append(b.hits, hit{request: r})
	}
	return len(b.hits) - 1
}

func appendIfNew(touches []touch, t touch) []touch {
	if len(touches) > 0 && touches[len(touches)-1] == t {
		return touches
	}
	return append(touches, t)
}

// flush counts the calls in a tally.
func (b *backlog) flush(into *snapshot.Tally) {
	for _, row := range b.waiting {
		row.calls = into.Of(row.build, row.api)
	}
	for _, h := range b.hits {
		h.row.calls.Add(h.id, h.received, h.verb, h.outcome)
		if h.deprecated {
			h.row.calls.Deprecated = true
		}
	}
	for _, t := range b.touches {
		h := &b.hits[t.hit]
		if h.verb&snapshot.OnCollections != 0 {
			h.row.calls.List(t.Namespace, h.verb, h.received)
		} else {
			h.row.calls.Touch(snapshot.Touch{ObjectName: t.ObjectName, Verbs: h.verb, Last: h.received})
		}
	}
	for _, row := range b.waiting {
		row.calls, row.waiting = nil, false
	}
	b.hits, b.touches, b.waiting, b.newSize = b.hits[:0], b.touches[:0], b.waiting[:0], 0
}

func (b *backlog) row(key rowKey) *row {
	if last := len(b.hits) - 1; last >= 0 && b.hits[last].row.key == key { // the stages of a request are often neighbours
		return b.hits[last].row
	}
	if known := b.rows[key]; known != nil {
		return known
	}
	if b.rows == nil {
		b.rows, b.names = map[rowKey]*row{}, map[string]string{}
	}
	added := &row{
		build: snapshot.Build{
			User:      foldUser(b.name(key.build.User)),
			UserAgent: foldAgent(b.name(key.build.UserAgent)),
			Workload:  workloadOf(key.build.Workload),
		},
		api: snapshot.API{Group: b.name(key.api.Group), Version: b.name(key.api.Version), Resource: b.name(key.api.Resource)},
	}
	added.lasting = snapshot.IsGA(added.api.Version) && lifecycle.HasGroup(added.api.Group)
	const rowSize = 320
	b.grow(rowSize)
	build, api := &key.build, &key.api
	for _, text := range []*string{&build.User, &build.UserAgent, &build.Workload, &api.Group, &api.Version, &api.Resource} {
		*text = strings.Clone(*text)
		b.grow(len(*text))
	}
	added.key, b.rows[key] = key, added
	return added
}

func (b *backlog) name(raw string) string {
	name, found := b.names[raw]
	if !found {
		raw = strings.Clone(raw)
		name = clean(raw)
		b.names[raw] = name
		const entrySize = 80
		b.grow(entrySize + len(raw))
	}
	return name
}

func (b *backlog) grow(size int) {
	b.indexSize += size
	b.newSize += size
}
