package render

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// PagePolicy is the page's Content-Security-Policy: its own style and script, and nothing else.
var PagePolicy = fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; img-src data:; base-uri 'none'; form-action 'none'",
	hashSource(pageCSS), hashSource(pageJS))

// hashSource hashes what a browser does, which drops the carriage returns of a Windows checkout.
func hashSource(inline string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(inline, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Page writes the timeline page: one file that needs no network.
func Page(w io.Writer, page app.Page) error {
	layout, err := template.New("page").Funcs(template.FuncMap{
		"text": Text, "minute": minute, "fact": describeFact,
		"count": snapshot.Count[int],
	}).Parse(pageHTML)
	if err != nil {
		return err
	}
	view := pageView{
		Page: page, Policy: PagePolicy, CSS: template.CSS(pageCSS), JS: template.JS(pageJS),
		Name:  cmp.Or(page.Cluster, "No cluster yet"),
		Chart: newTimelineChart(page), Calls: newCallCharts(page), Causes: foldCauses(page.Report),
		Owners:     choices(page.Findings, func(f readiness.Finding) string { return f.Owner }),
		Namespaces: choices(page.Findings, func(f readiness.Finding) string { return f.Namespace }),
	}
	// The verdict is the heading, and need not open the sentence too.
	view.Conclusion = strings.TrimPrefix(strings.TrimPrefix(conclusion(page.Report), "Blocked: "), "Incomplete: ")
	if page.Unjudged != nil && len(page.Timeline.Moments) == 0 {
		view.Conclusion = "Nothing to judge yet: the cluster has not been observed."
	} else if page.Unjudged != nil {
		view.Conclusion = "Nothing to judge yet: " + page.Unjudged.Error() + "."
	}
	out := bufio.NewWriterSize(w, 64<<10)
	return cmp.Or(layout.Execute(out, view), out.Flush())
}

// pageView is what page.html reads. The template passes every name through Text.
type pageView struct {
	app.Page
	Policy             string
	CSS                template.CSS
	JS                 template.JS
	Name, Conclusion   string
	Chart              timelineChart
	Calls              callCharts
	Causes             []folded[findingView]
	Owners, Namespaces []string
}

// findingView is a finding, and whether its evidence and fix show at first.
type findingView struct {
	readiness.Finding
	Open bool
}

// foldCauses leaves a list that can be skimmed, however many findings there are.
func foldCauses(report app.Report) []folded[findingView] {
	const mostOpen, mostOfACause = 10, 6
	few := report.Count(readiness.Blocker) <= mostOpen
	var all []folded[findingView]
	for _, cause := range causes(report.Findings) {
		var views []findingView
		for _, finding := range cause {
			views = append(views, findingView{finding, few && finding.Severity == readiness.Blocker})
		}
		all = append(all, fold(views, mostOfACause))
	}
	return all
}

// choices lists the values of one field, for a filter.
func choices(findings []readiness.Finding, field func(readiness.Finding) string) []string {
	var values []string
	for _, finding := range findings {
		if value := field(finding); value != "" {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// folded is a list of which only the head shows at first.
type folded[T any] struct{ Head, Rest []T }

func fold[T any](items []T, head int) folded[T] {
	head = min(head, len(items))
	return folded[T]{items[:head], items[head:]}
}

// percent is a place or a width in a drawing, which so fits any screen without stretching its text.
type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

// stretch is a part of a drawing's width.
type stretch struct {
	X, Width     percent
	Class, Title string
}
