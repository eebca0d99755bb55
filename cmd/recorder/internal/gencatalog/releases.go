package main

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"recorder/snapshot"
	"recorder/snapshot/catalog"
)

// read makes an entry for each of the operator's channels.
func (s source) read(ctx context.Context, clones string) ([]*catalog.Operator, error) {
	tags, err := s.clone(clones).tags(ctx)
	if err != nil {
		return nil, err
	}
	minors := s.minorReleases(tags)
	if len(minors) == 0 {
		return nil, fmt.Errorf("the clone of %s has no tag of a release; fetch its tags", s.repository)
	}
	reader := newReader(s.groups)
	var entries []*catalog.Operator
	for _, channel := range s.channels {
		history := newHistory(s, channel)
		for _, minor := range minors {
			var patches []patch
			for _, tag := range minor.tags {
				crds, err := s.crds(ctx, clones, reader, channel, tag)
				if err != nil && tag == minor.newest().Name {
					return nil, fmt.Errorf("%s: %w", tag, err)
				}
				// An earlier patch lacks the CRDs that could not be read, and so is worse for those kinds.
				patches = append(patches, patch{name: tag[len(s.tagPrefix):], crds: crds})
			}
			if err := history.add(minor.newest(), patches, reader.schemas); err != nil {
				return nil, fmt.Errorf("%s: %w", minor.Release, err)
			}
		}
		entries = append(entries, history.entry())
	}
	return entries, nil
}

func (s source) crds(ctx context.Context, clones string, reader *reader, channel channel, tag string) (snapshot.Surface, error) {
	blobs, err := s.blobs(ctx, clones, channel, tag)
	if err != nil {
		return snapshot.NewSurface(), err
	}
	return reader.crds(ctx, blobs)
}

func (s source) clone(clones string) clone { return clone(filepath.Join(clones, s.repository)) }

// minorRelease has the tags of its patch releases, oldest first.
type minorRelease struct {
	catalog.Release
	tags []string
}

func (m minorRelease) newest() catalog.Tag {
	return catalog.Tag{Release: m.Release, Name: m.tags[len(m.tags)-1]}
}

// minorReleases groups the tags of final releases, oldest first.
func (s source) minorReleases(tags []string) []minorRelease {
	final := regexp.MustCompile(`^` + regexp.QuoteMeta(s.tagPrefix) + `\d+\.\d+\.\d+$`)
	number := func(tag string) *version.Version { return version.MustParseGeneric(tag[len(s.tagPrefix):]) }
	tags = slices.DeleteFunc(tags, func(tag string) bool {
		return !final.MatchString(tag) || slices.Contains(s.strayTags, tag) || number(tag).LessThan(version.MustParseGeneric(s.since))
	})
	slices.SortFunc(tags, func(a, b string) int { return slices.Compare(number(a).Components(), number(b).Components()) })
	var minors []minorRelease
	for _, tag := range tags {
		release := catalog.Release{Major: number(tag).Major(), Minor: number(tag).Minor()}
		if len(minors) == 0 || minors[len(minors)-1].Release != release {
			minors = append(minors, minorRelease{Release: release})
		}
		last := &minors[len(minors)-1]
		last.tags = append(last.tags, tag)
	}
	return minors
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
