package cli

import (
	"io"
	"time"

	"github.com/go-logr/zerologr"
	"github.com/rs/zerolog"
	"k8s.io/klog/v2"
)

// newLogger builds the log, and routes client-go's into it.
func newLogger(w io.Writer, settings Settings) (zerolog.Logger, error) {
	if err := oneOf("--log-level", settings.LogLevel, "debug", "info", "warn", "error"); err != nil {
		return zerolog.Nop(), err
	}
	if err := oneOf("--log-format", settings.LogFormat, "console", "json"); err != nil {
		return zerolog.Nop(), err
	}
	if settings.LogFormat == "console" {
		w = zerolog.ConsoleWriter{Out: w, NoColor: !wantsColour(w), TimeFormat: time.TimeOnly}
	}
	level, err := zerolog.ParseLevel(settings.LogLevel)
	log := zerolog.New(zerolog.SyncWriter(w)).Level(level).With().Timestamp().Logger()
	klog.SetLogger(zerologr.New(&log))
	return log, err
}

// waitNotice says that another process holds the history, at most once a minute.
func waitNotice(log zerolog.Logger) func(path string) {
	log = log.Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Minute})
	return func(path string) {
		log.Info().Str("history", path).Msg("waiting for another process to let go of the history")
	}
}
