package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// clone is the folder of a git repository.
type clone string

// blob is one file of a tagged release.
type blob struct {
	clone    clone
	id, path string
}

func (c clone) git(ctx context.Context, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, "git", append([]string{"-C", string(c)}, args...)...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("git %s in %s: %w: %s", args[0], c, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}

func (c clone) tags(ctx context.Context) ([]string, error) {
	out, err := c.git(ctx, "tag", "--list")
	return strings.Fields(string(out)), err
}

// blobs lists the files of a tag that match any of the globs. Symbolic links are left out.
func (c clone) blobs(ctx context.Context, tag string, globs []string) ([]blob, error) {
	const symbolicLink = "120000"
	args := []string{"ls-tree", "-r", "refs/tags/" + tag, "--"}
	for _, glob := range globs {
		folder, _ := doublestar.SplitPattern(glob)
		args = append(args, folder)
	}
	out, err := c.git(ctx, args...)
	if err != nil {
		return nil, err
	}
	var blobs []blob
	for line := range strings.Lines(string(out)) {
		entry, path, _ := strings.Cut(strings.TrimSpace(line), "\t")
		fields := strings.Fields(entry) // mode, type and id
		matches := func(glob string) bool { return doublestar.MatchUnvalidated(glob, path) }
		if fields[0] != symbolicLink && slices.ContainsFunc(globs, matches) {
			blobs = append(blobs, blob{clone: c, id: fields[2], path: path})
		}
	}
	return blobs, nil
}

func (b blob) read(ctx context.Context) ([]byte, error) {
	return b.clone.git(ctx, "cat-file", "blob", b.id)
}
