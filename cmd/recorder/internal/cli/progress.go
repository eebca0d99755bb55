package cli

import (
	"cmp"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progress is a bar on a terminal. Elsewhere it is a log line now and then.
type progress struct {
	p       *program
	title   string
	bytes   bool
	bar     *progressbar.ProgressBar
	mutex   sync.Mutex
	logged  time.Time
	counted int64
}

func (p *program) progress(title string, bytes bool) *progress {
	return &progress{p: p, title: title, bytes: bytes, logged: time.Now()}
}

// add counts some work. A total of zero is not known.
func (g *progress) add(amount, total int64) {
	const logEvery = 10 * time.Second
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.counted += amount
	if !isTerminal(g.p.Err) {
		if time.Since(g.logged) > logEvery {
			g.logged = time.Now()
			g.p.log.Info().Int64("done", g.counted).Int64("total", total).Msg(g.title)
		}
		return
	}
	if g.bar == nil {
		g.bar = progressbar.NewOptions64(cmp.Or(total, -1),
			progressbar.OptionSetWriter(g.p.Err), progressbar.OptionSetDescription(g.title), progressbar.OptionShowBytes(g.bytes),
			progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	_ = g.bar.Add64(amount) // fails only past the total, as when a log grows while it is read
}

func (g *progress) step(_, total int) { g.add(1, int64(total)) }

func (g *progress) finish() {
	if g.bar != nil {
		_ = g.bar.Finish() // only clears the line
	}
}
