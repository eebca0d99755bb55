package impact

import (
	"regexp"
	"slices"
	"strings"

	"recorder/diff/schema"
	"recorder/diff/schema/server"
)

// Touch is something that happens to a field, which is named as a schema has it.
type Touch struct {
	Path server.Path
	// Keyword is the constraint that it breaks, or "default". It is empty if the field is pruned or of the wrong shape.
	Keyword string
}

const byDefault = "default"

// Count says for each of a schema's changes how many objects it touches.
func (c *Contents) Count(changes []schema.Change) []int {
	counts := make([]int, len(changes))
	causes := map[Touch][]int{}
	for _, object := range c.Affected {
		var touching []int
		for _, touch := range object.Touched {
			if _, known := causes[touch]; !known {
				causes[touch] = causesOf(touch, changes)
			}
			touching = append(touching, causes[touch]...)
		}
		slices.Sort(touching)
		for _, change := range slices.Compact(touching) {
			counts[change]++
		}
	}
	return counts
}

// causesOf puts a touch down to the closest change of its own keyword, or else to the closest change of shape.
// A field that goes whole is put down to the changes inside it.
func causesOf(touch Touch, changes []schema.Change) []int {
	causes := closest(touch, changes)
	if causes != nil || touch.Keyword == byDefault {
		return causes
	}
	causes = closest(Touch{Path: touch.Path}, changes)
	if causes != nil {
		return causes
	}
	for i, change := range changes {
		if change.Breaking && keywordOf(change) == "" && Within(change.Path, touch.Path) {
			causes = append(causes, i)
		}
	}
	return causes
}

func closest(touch Touch, changes []schema.Change) []int {
	var found []int
	for i, change := range changes {
		if !Within(touch.Path, change.Path) || !ShowsInObjects(change) || keywordOf(change) != touch.Keyword {
			continue
		}
		if found == nil || len(change.Path) > len(changes[found[0]].Path) {
			found = []int{i}
		} else if change.Path == changes[found[0]].Path {
			found = append(found, i)
		}
	}
	return found
}

// ShowsInObjects reports whether a change can prune, refuse or default a field.
func ShowsInObjects(change schema.Change) bool {
	return change.Breaking || keywordOf(change) == byDefault
}

// keywords matches what the detail of a change says before it quotes the schema.
var keywords = regexp.MustCompile(`^(?:now |\d+ |field added with )?` +
	`(default|required|limited|enum|format|pattern|rule|multipleOf|m(?:ax|in)(?:imum|Length|Items|Properties))`)

func keywordOf(change schema.Change) string {
	match := keywords.FindStringSubmatch(change.Detail)
	switch {
	case strings.HasSuffix(change.Detail, "but has a default"):
		return byDefault
	case match == nil:
		return ""
	case match[1] == "limited":
		return "enum"
	}
	return match[1]
}
