package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"recorder/snapshot"
)

// maxSourceName keeps a record's key within the 255 bytes that a frame allows.
const maxSourceName = 200

func recordKey(source snapshot.Source, number int) key {
	return numbered(recordKind, number) + "/" + key(source)
}

// Records returns the newest record of each source, in the order of the sources' names.
func (r *Reader) Records() ([]snapshot.Record, error) { return r.records(false) }

// Record returns the newest record of one source, which is empty if there is none.
func (r *Reader) Record(source snapshot.Source) (snapshot.Record, error) {
	if _, stored := r.head.Records[source]; stored {
		return r.record(source, false)
	}
	if r.head.Scan == 0 {
		return snapshot.Record{}, nil
	}
	records, err := r.format1Records(false)
	record, _ := snapshot.Records(records).Of(source)
	return record, err
}

// BriefRecords is Records with each record cut down by [snapshot.Record.Brief], at a fraction of the cost.
func (r *Reader) BriefRecords() ([]snapshot.Record, error) { return r.records(true) }

func (r *Reader) records(brief bool) ([]snapshot.Record, error) {
	if r.head.Scan != 0 {
		return r.format1Records(brief)
	}
	var records []snapshot.Record
	for _, source := range r.sources() {
		record, err := r.record(source, brief)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

func (r *Reader) sources() []snapshot.Source { return slices.Sorted(maps.Keys(r.head.Records)) }

func (r *Reader) record(source snapshot.Source, brief bool) (record snapshot.Record, err error) {
	err = r.get(recordKey(source, r.head.Records[source]), func(payload []byte) error {
		length, start := binary.Uvarint(payload)
		if start <= 0 || length > uint64(len(payload)-start) {
			return errors.New("its brief form has no valid length")
		}
		if brief {
			return expandJSON(payload[start:][:length], &record)
		}
		return expandJSON(payload[start:][length:], &record)
	})
	return record, err
}

// PutRecord replaces the record of the source that its coverage names, and leaves the others as they are.
func (w *Writer) PutRecord(record snapshot.Record) error {
	source := record.Coverage.Source
	if source == "" || len(source) > maxSourceName {
		return fmt.Errorf("a record's source must have a name of 1 to %d bytes, not %q", maxSourceName, source)
	}
	brief, err := compressJSON(record.Brief())
	if err != nil {
		return err
	}
	whole, err := compressJSON(record)
	if err != nil {
		return err
	}
	if old, exists := w.head.Records[source]; exists {
		if err := w.remove(recordKey(source, old)); err != nil {
			return err
		}
	}
	number := w.newNumber()
	w.head.setRecord(source, number)
	length := binary.AppendUvarint(nil, uint64(len(brief)))
	return w.put(recordKey(source, number), slices.Concat(length, brief, whole))
}

func (w *Writer) putRecords(records []snapshot.Record) error {
	for _, record := range records {
		if err := w.PutRecord(record); err != nil {
			return err
		}
	}
	return nil
}

func (h *head) setRecord(source snapshot.Source, number int) {
	if h.Records == nil {
		h.Records = map[snapshot.Source]int{}
	}
	h.Records[source] = number
}
