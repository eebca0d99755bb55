package snapshot

import (
	"fmt"
	"strings"
	"time"
)

// Abridge joins the first few items and counts the rest: "a, b and 3 more".
func Abridge(items []string, most int) string {
	if len(items) <= most+1 {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

// Count gives "1 object" or "2 objects".
func Count[N int | int64 | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Span gives a duration in its largest fitting unit, rounded down: "45s", "3h", "12d".
func Span(duration time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case duration >= 2*day:
		return fmt.Sprintf("%dd", duration/day)
	case duration >= 2*time.Hour:
		return fmt.Sprintf("%dh", duration/time.Hour)
	case duration >= 2*time.Minute:
		return fmt.Sprintf("%dm", duration/time.Minute)
	}
	return fmt.Sprintf("%ds", max(duration, 0)/time.Second)
}
