package main

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"recorder/snapshot/catalog"
)

// read makes an entry for each of the operator's channels.
func (s source) read(ctx context.Context, clones string) ([]*catalog.Operator, error) {
	tags, err := s.clone(clones).tags(ctx)
	if err != nil {
		return nil, err
	}
	newest := s.newestPatches(tags)
	if len(newest) == 0 {
		return nil, fmt.Errorf("the clone of %s has no tag of a release; fetch its tags", s.repository)
	}
	reader := newReader(s.groups)
	var entries []*catalog.Operator
	for _, channel := range s.channels {
		history := newHistory(s, channel)
		for _, tag := range newest {
			blobs, err := s.blobs(ctx, clones, channel, tag.Name)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", tag.Name, err)
			}
			crds, err := reader.crds(ctx, blobs)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", tag.Name, err)
			}
			if err := history.add(tag, crds, reader.schemas); err != nil {
				return nil, fmt.Errorf("%s: %w", tag.Name, err)
			}
		}
		entries = append(entries, history.entry())
	}
	return entries, nil
}

func (s source) clone(clones string) clone { return clone(filepath.Join(clones, s.repository)) }

// newestPatches picks the last final release of each minor one, oldest first.
func (s source) newestPatches(tags []string) []catalog.Tag {
	final := regexp.MustCompile(`^` + regexp.QuoteMeta(s.tagPrefix) + `\d+\.\d+\.\d+$`)
	number := func(tag string) *version.Version { return version.MustParseGeneric(tag[len(s.tagPrefix):]) }
	tags = slices.DeleteFunc(tags, func(tag string) bool {
		return !final.MatchString(tag) || slices.Contains(s.strayTags, tag) || number(tag).LessThan(version.MustParseGeneric(s.since))
	})
	slices.SortFunc(tags, func(a, b string) int { return slices.Compare(number(b).Components(), number(a).Components()) })
	var newest []catalog.Tag
	for _, tag := range tags {
		newest = append(newest, catalog.Tag{Release: catalog.Release{Major: number(tag).Major(), Minor: number(tag).Minor()}, Name: tag})
	}
	newest = slices.CompactFunc(newest, func(a, b catalog.Tag) bool { return a.Release == b.Release })
	slices.Reverse(newest)
	return newest
}

// releaseAsset matches the address of a file that is attached to a release on GitHub.
var releaseAsset = regexp.MustCompile(`github\.com/([\w.-]+/[\w.-]+)/releases/download/([\w.-]+)/`)

// blobs returns the CRD files of a tag, or of the other repositories' releases that it pins.
func (s source) blobs(ctx context.Context, clones string, channel channel, tag string) ([]blob, error) {
	if s.pins == "" {
		return s.clone(clones).blobs(ctx, tag, channel.paths)
	}
	text, err := s.clone(clones).git(ctx, "cat-file", "blob", "refs/tags/"+tag+":"+s.pins)
	if err != nil {
		return nil, err
	}
	var all []blob
	for _, pin := range releaseAsset.FindAllStringSubmatch(string(text), -1) {
		part, partTag := clone(filepath.Join(clones, pin[1])), pin[2]
		blobs, err := part.blobs(ctx, partTag, channel.paths)
		if err != nil {
			return nil, err
		}
		if len(blobs) == 0 {
			return nil, fmt.Errorf("%s %s has no file at %v", pin[1], partTag, channel.paths)
		}
		all = append(all, blobs...)
	}
	return all, nil
}
