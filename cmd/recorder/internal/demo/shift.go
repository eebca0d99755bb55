package demo

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// shift moves each round of a capture to a day of its own, so that the last ends at a given time.
// Within a round, times keep their distance.
type shift struct {
	capture                  Capture
	end                      time.Time
	times, releases, started *regexp.Regexp
}

func newShift(capture Capture, end time.Time) shift {
	return shift{
		capture: capture, end: end.UTC().Truncate(time.Second),
		times:    regexp.MustCompile(`"\d{4}-\d\d-\d\dT[\d:.]+Z"`),
		releases: regexp.MustCompile(`"release":"[A-Za-z0-9+/=]{100,}"`),
		started:  regexp.MustCompile(`(?m)^process_start_time_seconds .*$`),
	}
}

func (s shift) endOf(round int) time.Time {
	return s.end.Add(time.Duration(round+1-len(s.capture)) * day)
}

func (s shift) time(t time.Time) time.Time {
	round := sort.Search(len(s.capture)-1, func(i int) bool { return t.Before(s.capture[i].To) })
	return s.endOf(round).Add(t.Sub(s.capture[round].To))
}

// answer shifts every time in an answer of the API server, its metrics included.
func (s shift) answer(body string) string {
	return s.started.ReplaceAllStringFunc(s.json(body), func(line string) string {
		name, value, _ := strings.Cut(line, " ")
		seconds, _ := strconv.ParseFloat(value, 64) // the server wrote it
		return name + " " + strconv.FormatInt(s.time(time.Unix(int64(seconds), 0)).Unix(), 10)
	})
}

// json shifts every time in some JSON, also those in a Helm release.
func (s shift) json(text string) string {
	text = s.times.ReplaceAllStringFunc(text, func(quoted string) string {
		t, err := time.Parse(`"`+time.RFC3339+`"`, quoted)
		if err != nil {
			return quoted
		}
		return `"` + s.time(t).Format(time.RFC3339Nano) + `"`
	})
	return s.releases.ReplaceAllStringFunc(text, func(field string) string {
		release, err := unpackRelease(field)
		if err != nil {
			return field
		}
		// Helm also accepts a release that is not compressed.
		encode := base64.StdEncoding.EncodeToString
		return `"release":"` + encode([]byte(encode([]byte(s.json(release))))) + `"`
	})
}

// unpackRelease undoes a Secret's base64, and then Helm's base64 and gzip.
func unpackRelease(field string) (string, error) {
	stored, err := base64.StdEncoding.DecodeString(strings.Split(field, `"`)[3])
	if err != nil {
		return "", err
	}
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(stored)))
	if err != nil {
		return "", err
	}
	release, err := io.ReadAll(reader)
	return string(release), err
}
