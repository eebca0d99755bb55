package audit

import "time"

// clock reads times. Neighbouring events mostly share their minute, so it keeps the last one.
type clock struct {
	minute [len("2006-01-02T15:04:")]byte
	start  int64
}

// micros turns an RFC 3339 time into microseconds since 1970, and anything else into zero.
func (c *clock) micros(text []byte) int64 {
	minute, into, usual := splitTime(text)
	if usual && c.start != 0 && string(minute) == string(c.minute[:]) {
		return c.start + into
	}
	var t time.Time
	if len(text) == 0 || t.UnmarshalText(text) != nil {
		return 0
	}
	if usual {
		copy(c.minute[:], minute)
		c.start = t.UnixMicro() - into
	}
	return t.UnixMicro()
}

// splitTime takes a time as kube-apiserver writes it apart into its minute and the microseconds since.
func splitTime(text []byte) (minute []byte, into int64, usual bool) {
	const seconds = len("2006-01-02T15:04:")
	if len(text) != seconds+len("05.000000Z") || text[seconds] > '5' || text[seconds+2] != '.' || text[len(text)-1] != 'Z' {
		return nil, 0, false
	}
	for i, c := range text[seconds : len(text)-1] {
		if c-'0' <= 9 {
			into = into*10 + int64(c-'0')
		} else if i != 2 {
			return nil, 0, false
		}
	}
	return text[:seconds], into, true
}
