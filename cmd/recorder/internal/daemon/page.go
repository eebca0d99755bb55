package daemon

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"

	"recorder/cmd/recorder/internal/advice"
	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
)

func (d *daemon) servePage(w http.ResponseWriter, r *http.Request) error {
	// URL.Query would drop a target that it cannot read, and the page would answer for another.
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return fmt.Errorf("%w: %w", app.ErrBadTarget, err)
	}
	if len(query["target"]) > 1 {
		return fmt.Errorf("%w: give only one", app.ErrBadTarget)
	}
	page, err := d.History.DaemonPage(r.Context(), d.Question, query.Get("target"), d.state())
	if err != nil {
		return err
	}
	var html bytes.Buffer
	if err := render.Page(&html, page); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", render.PagePolicy)
	w.Header().Set("X-Frame-Options", "DENY")
	_, _ = html.WriteTo(w)
	return nil
}

func (d *daemon) state() app.Daemon {
	state := app.Daemon{LongestPause: d.PollInterval + stall, Scans: d.ScanInterval > 0}
	if failure := d.lookFailure.Load(); failure != nil {
		state.Failure = advice.On(*failure)
	}
	if next := d.nextScan.Load(); next != nil {
		state.NextScan = *next
	}
	if report := d.report.Load(); report != nil {
		state.Findings = report.Findings
	}
	return state
}
