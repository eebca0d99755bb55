package render

import (
	"html/template"
	"io"

	"recorder/cmd/recorder/internal/app"
)

// PagePolicy is the Content-Security-Policy of the page.
const PagePolicy = "default-src 'none'; base-uri 'none'; form-action 'none'"

// Page writes the timeline page: one file that needs no network.
func Page(w io.Writer, page app.Page) error {
	return template.Must(template.New("page").Parse("<!doctype html><title>recorder</title><h1>{{.}}</h1>")).Execute(w, Text(headline(page.Report)))
}
