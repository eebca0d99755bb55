package daemon

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"recorder/cmd/recorder/internal/render"
	"recorder/diff"
	"recorder/snapshot"
)

// slackMessage says the same twice. Slack shows the blocks, where plain text makes no link
// and no mention. Receivers that know no blocks show the text, which is fenced as code.
type slackMessage struct {
	Text        string       `json:"text"`
	Blocks      []slackBlock `json:"blocks"`
	UnfurlLinks bool         `json:"unfurl_links"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

// A block may hold 3,000 characters, and a list is one block.
const mostSlackLines, mostSlackLine = 12, 200

func slackMessageOf(n news) slackMessage {
	changes := slices.Clone(n.Changes)
	rank := func(c diff.Change) int32 { return 2*oneIf(c.Type != diff.Release) + oneIf(!c.Breaking) }
	slices.SortStableFunc(changes, func(a, b diff.Change) int { return cmp.Compare(rank(a), rank(b)) })
	var changed, blocking []string
	for _, change := range changes {
		line := render.Subject(change) + ": " + render.Describe(change)
		if change.Breaking {
			line = "breaking: " + line
		}
		if len(change.Clients) > 0 {
			line += " (" + snapshot.Count(len(change.Clients), "client") + ")"
		}
		changed = append(changed, line)
	}
	for _, blocker := range n.Blockers {
		blocking = append(blocking, fmt.Sprintf("%s: %s %s (%s)", blocker.Subject, blocker.API, blocker.Resource, blocker.Rule))
	}
	var message slackMessage
	message.add(n.Cluster+": "+snapshot.Count(len(changed), "change"), changed, "recorder log")
	message.add(n.Cluster+": "+snapshot.Count(len(blocking), "new blocker")+" for "+n.Target, blocking, "recorder report")
	return message
}

func (m *slackMessage) add(title string, items []string, command string) {
	if len(items) == 0 {
		return
	}
	lines := []string{slackLine(title)}
	for _, item := range items[:min(len(items), mostSlackLines)] {
		lines = append(lines, "- "+slackLine(item))
	}
	if len(items) > mostSlackLines {
		lines = append(lines, fmt.Sprintf("and %d more, which %s lists", len(items)-mostSlackLines, command))
	}
	text := strings.Join(lines, "\n")
	m.Blocks = append(m.Blocks, slackBlock{Type: "section", Text: slackText{Type: "plain_text", Text: text}})
	m.Text += "```\n" + text + "\n```\n"
}

// slackLine escapes Slack's three control characters, and what would end the fence.
func slackLine(text string) string {
	text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'").Replace(render.Text(text))
	if len(text) > mostSlackLine {
		text = strings.ToValidUTF8(text[:mostSlackLine], "") + "..."
	}
	return text
}
