package daemon

import (
	"context"
	"slices"
	"sync"
	"time"

	"recorder/cmd/recorder/internal/advice"
	"recorder/cmd/recorder/internal/render"
	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
	"recorder/snapshot/usage/audit/follow"
)

const (
	stdinPath = "-"
	// webhookRetries is how long an API server goes on posting a list of events before it drops it:
	// five tries, with pauses that start at ten seconds and grow by half.
	webhookRetries = 80 * time.Second
)

// startAudit reads the files and standard input, which feed the same intake as the webhook.
func (d *daemon) startAudit(ctx context.Context, tasks *sync.WaitGroup, before snapshot.AuditCoverage) {
	paths := slices.DeleteFunc(slices.Clone(d.AuditLogs), func(path string) bool { return path == stdinPath })
	piped := len(paths) < len(d.AuditLogs)
	if piped || d.Webhook.Listen != "" {
		d.noteDowntime(ctx, before)
	}
	if len(paths) > 0 {
		tasks.Go(func() { d.keepFollowing(ctx, paths) })
	}
	if piped {
		go d.readStdin(ctx) // a read from a pipe cannot be interrupted, only left behind
	}
}

// noteDowntime makes a hole of the time since the last event, if what was sent in it is lost.
func (d *daemon) noteDowntime(ctx context.Context, before snapshot.AuditCoverage) {
	down := snapshot.Period{From: before.Logged.Span().To, To: d.History.Now().UTC()}
	if len(before.Logged) > 0 && down.Duration() > webhookRetries {
		d.noteMissed(ctx, down)
	}
}

func (d *daemon) noteMissed(ctx context.Context, missed snapshot.Period) bool {
	_, err := d.commits.add(ctx, fromWebhook, &snapshot.Tally{Coverage: snapshot.AuditCoverage{Missed: snapshot.Periods{missed}}}, 0)
	return err == nil
}

func (d *daemon) keepFollowing(ctx context.Context, paths []string) {
	files := follow.NewFiles(d.intake, &sink{daemon: d, from: fromFile}, paths)
	defer files.Close()
	task := d.task(taskAudit, 0)
	for pause := time.Duration(0); sleep(ctx, pause); pause = files.Pause() {
		task.note(ctx, files.Pass(ctx, time.Now()))
	}
	if aborted(ctx) != nil {
		return
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	// A packed file is read in the pass after the one that finds it, which cannot be waited for now.
	for _, now := range []time.Time{time.Now(), time.Now().Add(follow.Interval)} {
		task.note(last, files.Pass(last, now))
	}
}

func (d *daemon) readStdin(ctx context.Context) {
	err := follow.Stream(ctx, d.intake, &sink{daemon: d, from: fromStdin}, "standard input", d.Stdin)
	switch {
	case isFatal(err):
		d.abort(fatal{err})
	case ctx.Err() == nil:
		d.Log.Warn().Err(advice.On(err)).Msg("standard input has ended; the daemon goes on without it")
	}
}

// sink passes what one goroutine reads on to the committer, the metrics and the log.
type sink struct {
	*daemon
	from                    route
	toldBroken, toldForeign bool
}

func (s *sink) Keep(ctx context.Context, tally *snapshot.Tally) error {
	if tally.Len() == 0 && len(tally.Coverage.Logged) == 0 {
		return nil
	}
	_, err := s.commits.add(ctx, s.from, tally, 0)
	return err
}

func (s *sink) Count(ctx context.Context, read audit.Summary) error {
	s.metrics.broken.WithLabelValues(string(s.from)).Add(float64(read.Broken))
	if read.Broken > 0 && !s.toldBroken {
		first := read.FirstBroken[0]
		s.Log.Warn().Str("log", render.Text(first.File)).Str("reason", first.Reason).Msg("a record of an audit log is broken")
		s.toldBroken = true
	}
	if read.Foreign > 0 && !s.toldForeign {
		s.Log.Info().Int("taken", read.Events).Int("leftOut", read.Foreign).Msg("left out audit events that do not match --from-cluster")
		s.toldForeign = true
	}
	if read.Events == 0 {
		return nil
	}
	_, err := s.commits.add(ctx, s.from, &snapshot.Tally{}, read.Events)
	if s.from == fromFile { // a pipe brings too many small pieces to commit each
		s.commits.now.raise()
	}
	return err
}
