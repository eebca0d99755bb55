package snapshot_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"recorder/snapshot"
)

func TestSettledHidesTheFlipsOfAnUpgrade(t *testing.T) {
	start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	// A moment is written as release@hour, and an unconfirmed one ends in a question mark.
	for _, test := range []struct {
		name, recorded string
		now            int
		want           string
	}{
		{
			"flips leave one upgrade", "1.29.0@0 1.30.0@1 1.29.0@2 1.30.0@3 1.29.0@4 1.29.0@5 1.30.0@6", 7,
			"1.29.0@0 1.30.0@1 1.30.0@3 1.30.0@6",
		},
		{"a young return is unconfirmed", "1.29.0@0 1.30.0@1 1.29.0@2", 3, "1.29.0@0 1.30.0@1 1.29.0@2?"},
		{"a return that lasts is a rollback", "1.29.0@0 1.30.0@1 1.29.0@2", 9, "1.29.0@0 1.30.0@1 1.29.0@2"},
		{
			"a rollback stays when the upgrade is tried again", "1.29.0@0 1.30.0@1 1.29.0@2 1.30.0@20", 21,
			"1.29.0@0 1.30.0@1 1.29.0@2 1.30.0@20",
		},
		{"flips of a rollback leave one rollback", "1.30.0@0 1.29.0@1 1.30.0@2 1.29.0@3", 12, "1.30.0@0 1.30.0@2 1.29.0@3"},
		{"patch releases flip too", "1.29.9@0 1.29.10@1 1.29.9@2 1.29.10@3", 4, "1.29.9@0 1.29.10@1 1.29.10@3"},
		{"so do a vendor's builds", "1.29.3-b@0 1.29.3-a@1 1.29.3-b@2 1.29.3-a@3", 4, "1.29.3-b@0 1.29.3-a@1 1.29.3-a@3"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var timeline snapshot.Timeline
			for word := range strings.FieldsSeq(test.recorded) {
				version, hour, _ := strings.Cut(word, "@")
				minor, err := snapshot.ParseMinor(version)
				offset, _ := time.ParseDuration(hour + "h")
				if err != nil {
					t.Fatal(err)
				}
				timeline.Moments = append(
					timeline.Moments,
					snapshot.Moment{Time: start.Add(offset), Release: snapshot.Release{Minor: minor, Version: version}},
				)
			}
			var got []string
			for _, moment := range timeline.Settled(6*time.Hour, start.Add(time.Duration(test.now)*time.Hour)) {
				word := fmt.Sprintf("%s@%.0f", moment.Release.Version, moment.Time.Sub(start).Hours())
				if moment.Unconfirmed {
					word += "?"
				}
				got = append(got, word)
			}
			if got := strings.Join(got, " "); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}
