package store

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"

	"recorder/snapshot"
)

// Exported describes an export.
type Exported struct {
	Contents
	// Lost says, in words, what a salvage could not read. It is empty if nothing is missing.
	Lost []string `json:"lost,omitempty"`
}

// Export writes a whole history as JSON Lines, which Import reads back. It works from
// a temporary copy, so no one waits for a slow out.
//
// With salvage, it exports what is readable of a damaged file. Observations and audit
// coverage that the damage casts doubt on are marked as such.
func Export(ctx context.Context, path string, out io.Writer, salvage bool) (exported Exported, err error) {
	if salvage {
		_, err := Verify(ctx, path, "")
		if err != nil && !errors.Is(err, ErrDamaged) {
			return Exported{}, err
		}
		salvage = err != nil
	}
	err = withSpool(path, func(spool *os.File) (err error) {
		if salvage {
			exported.Lost, err = salvageTo(ctx, path, spool.Name())
		} else {
			err = copyTo(ctx, path, spool)
		}
		if err != nil {
			return err
		}
		return read(ctx, spool.Name(), path, func(r *Reader) (err error) {
			exported.Contents, err = r.export(ctx, out)
			return err
		})
	})
	return exported, err
}

func (r *Reader) export(ctx context.Context, out io.Writer) (Contents, error) {
	buffered, sum := bufio.NewWriterSize(out, 64<<10), sha256.New()
	lines := json.NewEncoder(io.MultiWriter(buffered, sum))
	lines.SetEscapeHTML(false) // it would alter the bytes of an event
	if err := lines.Encode(line{Header: &headerLine{format, r.head.state}}); err != nil {
		return Contents{}, err
	}
	contents, err := r.walk(ctx, visitor{
		schema: func(digest snapshot.Digest, schema []byte) error {
			return lines.Encode(line{Schema: &schemaLine{digest, string(schema)}})
		},
		event: func(e *loggedEvent) error { return lines.Encode(line{Event: e.payload}) },
		calls: func(run []segment, tally *snapshot.Tally) error { return exportCalls(lines, run, tally) },
	})
	if err != nil {
		return Contents{}, err
	}
	records, err := r.Records()
	if err != nil {
		return Contents{}, err
	}
	for _, record := range records {
		if err := lines.Encode(line{Record: &record}); err != nil {
			return Contents{}, err
		}
	}
	for _, name := range r.pageNames() {
		page, err := r.page(name)
		if err == nil {
			err = lines.Encode(line{Counts: &page})
		}
		if err != nil {
			return Contents{}, err
		}
	}
	if err := lines.Encode(line{End: &endLine{Head: r.head.Chain, SHA256: hash(sum.Sum(nil))}}); err != nil {
		return Contents{}, err
	}
	return contents, buffered.Flush()
}

func exportCalls(lines *json.Encoder, run []segment, tally *snapshot.Tally) error {
	sealed := slices.ContainsFunc(run, isSealed)
	if err := lines.Encode(line{Segment: &segmentLine{sealed, lastWritten(run)}}); err != nil {
		return err
	}
	for _, row := range tally.Rows() {
		calls, err := callsLineOf(row, sealed)
		if err != nil {
			return err
		}
		if err := lines.Encode(line{Calls: calls}); err != nil {
			return err
		}
	}
	return nil
}
