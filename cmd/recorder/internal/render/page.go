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
	"strings"

	"recorder/cmd/recorder/internal/app"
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
var PagePolicy = fmt.Sprintf(
	"default-src 'none'; style-src %s; script-src %s; img-src data:; base-uri 'none'; form-action 'none'",
	hashSource(pageCSS), hashSource(pageJS))

// hashSource hashes what a browser does, which drops the carriage returns of a Windows checkout.
func hashSource(inline string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(inline, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Page writes the timeline page: one file that needs no network.
func Page(w io.Writer, page app.Page) error {
	layout, err := template.New("page").Funcs(template.FuncMap{
		"text": Text, "words": unbroken, "minute": minute, "fact": describeFact, "spellings": spellings,
		"count": snapshot.Count[int],
	}).Parse(pageHTML)
	if err != nil {
		return err
	}
	view := pageView{
		Page: page, Policy: PagePolicy, CSS: template.CSS(pageCSS), JS: template.JS(pageJS),
		Name: cmp.Or(page.Cluster, "No cluster yet"), Conclusion: newConclusionView(page), Next: newNextView(page),
		List: newFindingList(page.Report), Calls: newCallCharts(page), Chart: newTimelineChart(page),
	}
	out := bufio.NewWriterSize(w, 64<<10)
	return cmp.Or(layout.Execute(out, view), out.Flush())
}

// pageView is what page.html reads. The template passes every name through Text.
type pageView struct {
	app.Page
	Policy     string
	CSS        template.CSS
	JS         template.JS
	Name       string
	Conclusion conclusionView
	// Next is nil if there is nothing to judge.
	Next  *nextView
	List  findingList
	Calls callCharts
	Chart timelineChart
}

// spellings gives a filter the ways in which people write an API.
func spellings(api snapshot.API) string {
	return fmt.Sprintf("%s %s %s.%s.%s", api, api.ResourceID(), api.Resource, api.Version, api.Group)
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
