package store

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"recorder/snapshot"
)

const (
	// exportStart tells an export from any other file before a line of it is buffered.
	exportStart = `{"header":{"format":`
	// maxLine leaves room for the scan of a cluster with a million named objects.
	maxLine = 512 << 20
)

// Import builds a new history from an export. The file appears whole or not at all.
func Import(ctx context.Context, path string, in io.Reader) error {
	if mustBeNew(path) != nil {
		return fmt.Errorf("%s: %w", path, ErrHistoryExists)
	}
	buffered := bufio.NewReader(in)
	if start, err := buffered.Peek(len(exportStart)); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("cannot read the export: %w", err)
	} else if string(start) != exportStart {
		return ErrNotAnExport
	}
	leave, err := enter(ctx, path)
	if err != nil {
		return err
	}
	defer leave()
	return create(path, func(w *Writer) error {
		return (&importer{Writer: w, unused: map[snapshot.Digest]bool{}}).run(ctx, buffered)
	})
}

type importer struct {
	*Writer
	// format is that of the export.
	format int
	// segment and tally are the calls that are being gathered.
	segment *segmentLine
	tally   *snapshot.Tally
	// unused are the schemas that no event has referred to yet.
	unused map[snapshot.Digest]bool
	ended  bool
}

func (m *importer) run(ctx context.Context, in io.Reader) error {
	const advice = "nothing was imported; export it again, and do not edit it"
	lines, sum := bufio.NewScanner(in), sha256.New()
	lines.Buffer(nil, maxLine)
	for number := 1; lines.Scan(); number++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		if len(lines.Bytes()) == 0 {
			continue
		}
		var l line
		err := json.Unmarshal(lines.Bytes(), &l)
		if l.Header != nil && l.Header.Format > format {
			return supported("the export", l.Header.Format)
		}
		if err == nil {
			err = m.add(&l, hash(sum.Sum(nil)))
		}
		if errors.Is(err, ErrUnwritable) {
			return err
		} else if err != nil {
			return fmt.Errorf("line %d of the export is broken: %w; %s", number, err, advice)
		}
		sum.Write(lines.Bytes())
		sum.Write([]byte{'\n'})
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("cannot read the export: %w", err)
	}
	if !m.ended {
		return fmt.Errorf("the export is cut short; %s", advice)
	}
	return nil
}

// add takes in one line. before is the hash of the lines before it.
func (m *importer) add(l *line, before hash) error {
	if l.Calls != nil && m.segment != nil {
		return l.Calls.addTo(m.tally, m.format)
	}
	if m.segment != nil {
		if err := m.putSegment(m.tally, m.segment.Sealed, m.segment.Written); err != nil {
			return err
		}
		m.segment = nil
	}
	switch {
	case m.ended:
		return errors.New("it follows the end line")
	case l.Header != nil:
		m.format, m.head.state = l.Header.Format, l.Header.state
		return nil
	case l.Schema != nil:
		if snapshot.DigestOf([]byte(l.Schema.JSON)) != l.Schema.Digest {
			return errors.New("the schema does not match its digest")
		}
		m.unused[l.Schema.Digest] = true
		return m.putSchema(l.Schema.Digest, []byte(l.Schema.JSON))
	case l.Event != nil:
		return m.addEvent(l.Event)
	case l.Segment != nil:
		m.segment, m.tally = l.Segment, &snapshot.Tally{}
		return nil
	case l.Record != nil:
		return m.PutRecord(*l.Record)
	case l.Counts != nil:
		return m.putPage(*l.Counts)
	case l.Scan != nil:
		return m.putRecords(l.Scan.records())
	case l.End != nil:
		return m.end(l.End, before)
	}
	return errors.New("it is of no known kind, or out of place")
}

func (m *importer) addEvent(payload []byte) error {
	e, err := decodeEvent(payload)
	if err != nil {
		return err
	}
	if _, err := m.newSchemas([]*event{e}, nil); err != nil {
		return err
	}
	for _, digest := range e.schemas() {
		delete(m.unused, digest)
	}
	return m.log(e, payload)
}

func (m *importer) end(end *endLine, before hash) error {
	switch index, err := m.loadIndex(); {
	case err != nil:
		return err
	case end.SHA256 != before:
		return errors.New("the lines before it do not match its checksum")
	case end.Head != m.head.Chain || index.newest().Sequence != m.head.Events:
		return errors.New("the events before it do not add up to its head")
	case len(m.unused) > 0:
		return errors.New("no event refers to one of the schemas before it")
	}
	if m.format == 1 {
		m.head.noteFormat1Days()
	}
	m.ended = true
	return nil
}
