package app

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"recorder/diff"
	"recorder/snapshot"
	"recorder/snapshot/files"
)

// other is a second cluster: another history, or a file saved from `versions -o json`.
type other struct {
	name    string
	surface snapshot.Surface
	// schemas is nil for a saved file, which has none.
	schemas snapshot.Schemas
	// unread is what the newest observation could not read.
	unread []string
}

func (h History) other(ctx context.Context, path string) (other, error) {
	if !isURL(path) {
		file, err := os.Open(path)
		if err != nil {
			return other{}, fmt.Errorf("%w; give another history, or a file saved from `recorder versions -o json`", err)
		}
		defer file.Close()
		text := bufio.NewReader(files.Text(file))
		// A bbolt file starts with a page number of zero.
		if start, _ := text.Peek(1); len(start) == 1 && start[0] != 0 {
			return savedVersions(path, text)
		}
	}
	found := other{schemas: snapshot.Schemas{}}
	h.Path, h.Name = path, ""
	err := h.read(ctx, func(p *past) (err error) {
		if err := p.requireObservation(); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		found.name, found.unread = p.name, p.timeline.Newest().Unread
		found.surface, err = p.newest()
		for _, resource := range found.surface.Resources {
			err = cmp.Or(err, p.copySchemas(resource, found.schemas))
		}
		return err
	})
	return found, err
}

func savedVersions(path string, text io.Reader) (other, error) {
	var saved Versions
	if err := decodeSaved(text, &saved); err != nil || saved.SchemaVersion != 1 || len(saved.Resources) == 0 {
		return other{}, fmt.Errorf("%s is neither a history nor the output of `recorder versions -o json`; save it again", path)
	}
	if saved.Only != "" {
		return other{}, fmt.Errorf(
			"%s holds only %s, so all else would seem removed; save `recorder versions -o json` with no resource",
			path,
			saved.Only,
		)
	}
	return other{
		name:    cmp.Or(saved.Cluster, path),
		surface: diff.Restore(saved.Release, saved.Resources, saved.Unavailable),
		unread:  saved.Unread,
	}, nil
}

// Against gives what would change if this cluster, at a REF, became like another.
func (h History) Against(ctx context.Context, path, at string) (changes Changes, err error) {
	other, err := h.other(ctx, path)
	if err != nil {
		return changes, err
	}
	err = h.read(ctx, func(p *past) error {
		place, err := p.resolve(at)
		if err != nil {
			return err
		}
		surface, err := p.Surface(place.Number)
		if err != nil {
			return err
		}
		changes = newChanges(p.name, describe(place.Moment), other.name+" in "+path)
		if place.early {
			changes.Notes = append(changes.Notes, "The history starts later than asked, so this compares its first observation.")
			changes.Incomplete = true
		}
		changes.noteUnknown(place.Unread, other.unread)
		if other.schemas == nil {
			surface = diff.Outline(surface)
			changes.Notes = append(
				changes.Notes,
				"Saved versions hold no schemas, subresources or columns; compare two histories for those.",
			)
		}
		for _, resource := range surface.Resources {
			if err := p.copySchemas(resource, other.schemas); err != nil {
				return err
			}
		}
		if err := changes.compare(surface, other.surface, other.schemas); err != nil {
			return err
		}
		stamp(changes.Changes, snapshot.Moment{Time: p.now})
		return p.attachClients(&changes)
	})
	return changes, err
}

// DiffFiles compares two sets of CRD or discovery files, with no history.
func DiffFiles(ctx context.Context, from, to string, stdin io.Reader) (Changes, error) {
	before, err := files.Observe(ctx, []string{from}, stdin)
	if err != nil {
		return Changes{}, err
	}
	after, err := files.Observe(ctx, []string{to}, stdin)
	if err != nil {
		return Changes{}, err
	}
	changes := newChanges("files", from, to)
	changes.noteUnknown(before.Unread, after.Unread)
	before.Surface.CarryOver(snapshot.Surface{})
	after.Surface.CarryOver(before.Surface)
	schemas := snapshot.Schemas{}
	maps.Copy(schemas, before.Schemas)
	maps.Copy(schemas, after.Schemas)
	changes.Operators = operatorChanges(before.Surface, after.Surface, nil)
	err = changes.compare(before.Surface, after.Surface, schemas)
	return changes, err
}

// noteUnknown marks a comparison as incomplete if a part of either side could not be read.
func (c *Changes) noteUnknown(from, to []string) {
	for _, unread := range slices.Concat(from, to) {
		c.Notes, c.Incomplete = append(c.Notes, "Unknown: "+unread+"."), true
	}
}
