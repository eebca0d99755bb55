package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"

	"go.etcd.io/bbolt"

	"recorder/snapshot"
	"recorder/store/internal/compress"
)

// key names a record. The part before the first slash is its kind.
type key string

const headKey key = "head"

const (
	eventKind     = "event"
	schemaKind    = "schema"
	indexKind     = "index"
	recordKind    = "record"
	scanKind      = "scan" // in format 1 only
	countsKind    = "counts"
	callsKind     = "calls"
	condensedKind = "condensed"
)

func numbered(kind string, number int) key { return key(fmt.Sprintf("%s/%012d", kind, number)) }

func schemaKey(digest snapshot.Digest) key { return key(schemaKind + "/" + digest) }

// bucket names the bucket that holds the record. bbolt rewrites a whole leaf to change one
// value in it, so the records that come and go have a bucket each.
func (k key) bucket() []byte {
	if kind, _, _ := strings.Cut(string(k), "/"); kind == eventKind || kind == schemaKind {
		return []byte(kind)
	}
	return []byte(k)
}

// A record's frame lets it be found and checked even when the pages around it are lost.
const (
	frameMark = "\xf7REC"
	keySizeAt = len(frameMark)
	lengthAt  = keySizeAt + 1
	sumAt     = lengthAt + 4
	frameSize = sumAt + 4
)

func checksum(k key, payload []byte) uint32 {
	table := crc32.MakeTable(crc32.Castagnoli)
	return crc32.Update(crc32.Checksum([]byte(k), table), table, payload)
}

func frame(k key, payload []byte) []byte {
	value := append(make([]byte, 0, frameSize+len(payload)), frameMark...)
	value = append(value, byte(len(k)))
	value = binary.BigEndian.AppendUint32(value, uint32(len(payload)))
	value = binary.BigEndian.AppendUint32(value, checksum(k, payload))
	return append(value, payload...)
}

// unframe returns the payload of the record with which value starts, if it is intact.
func unframe(k key, value []byte) (payload []byte, intact bool) {
	if len(value) < frameSize || !bytes.HasPrefix(value, []byte(frameMark)) || int(value[keySizeAt]) != len(k) {
		return nil, false
	}
	length := binary.BigEndian.Uint32(value[lengthAt:])
	if int64(length) > int64(len(value)-frameSize) {
		return nil, false
	}
	payload = value[frameSize:][:length]
	return payload, checksum(k, payload) == binary.BigEndian.Uint32(value[sumAt:])
}

// lookup returns a framed record, or nil. The bytes die with the transaction.
func (r *Reader) lookup(k key) []byte {
	if r.salvaged != nil {
		return r.salvaged[k]
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if bucket := r.tx.Bucket(k.bucket()); bucket != nil {
		return bucket.Get([]byte(k))
	}
	return nil
}

func (r *Reader) has(k key) (found bool, err error) {
	err = catchFaults(r.path, func() error {
		found = r.lookup(k) != nil
		return nil
	})
	return found, err
}

// get lends decode the payload of a record that must exist. A failure to decode is damage.
func (r *Reader) get(k key, decode func(payload []byte) error) error {
	if r.tx == nil && r.salvaged == nil {
		return errors.New("the history was read after its transaction ended")
	}
	return catchFaults(r.path, func() error {
		payload, intact := unframe(k, r.lookup(k))
		if !intact {
			return damaged(r.path, fmt.Errorf("record %s is missing or fails its checksum", k))
		}
		if err := decode(payload); err != nil {
			return damaged(r.path, fmt.Errorf("record %s: %w", k, err))
		}
		return nil
	})
}

// getDocument reads a record of compressed JSON.
func getDocument[T any](r *Reader, k key) (document T, err error) {
	err = r.get(k, func(payload []byte) error { return expandJSON(payload, &document) })
	return document, err
}

func expandJSON[T any](compressed []byte, document *T) error {
	data, err := compress.Expand(nil, compressed)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, document)
}

func compressJSON[T any](document T) ([]byte, error) {
	data, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	return compress.Small(nil, data), nil
}

// draftBatch bounds the bytes that wait in memory while a new file is built.
const draftBatch = 8 << 20

func (w *Writer) put(k key, payload []byte) error {
	return w.change(func() error {
		// No one sees a draft before it is whole, so it need not be one transaction.
		w.pending += len(payload)
		if w.draft && w.pending > draftBatch && k != headKey {
			db := w.tx.DB()
			if err := w.tx.Commit(); err != nil {
				return err
			}
			next, err := db.Begin(true)
			if err != nil {
				return err
			}
			w.tx, w.pending = next, len(payload)
		}
		bucket, err := w.tx.CreateBucketIfNotExists(k.bucket())
		if err != nil {
			return err
		}
		bucket.FillPercent = fillPercent(k)
		return bucket.Put([]byte(k), frame(k, payload))
	})
}

// fillPercent packs the pages of the log, which only grows at its end.
func fillPercent(k key) float64 {
	if strings.HasPrefix(string(k), eventKind) {
		return 1
	}
	return bbolt.DefaultFillPercent
}

// remove deletes a record that has a bucket of its own.
func (w *Writer) remove(k key) error {
	return w.change(func() error { return w.tx.DeleteBucket(k.bucket()) })
}

func (w *Writer) change(fn func() error) error {
	return catchFaults(w.path, func() error {
		if err := fn(); err != nil {
			return unwritable(w.path, err)
		}
		return nil
	})
}
