package demo

import (
	"regexp"
	"testing"
	"time"
)

func TestTheCaptureIsSmallAndHoldsNothingOfItsMachine(t *testing.T) {
	if len(embedded) > 150<<10 {
		t.Errorf("the capture has %d bytes", len(embedded))
	}
	capture, err := decode([]byte(embedded))
	if err != nil {
		t.Fatal(err)
	}
	// An address with a port, a path, a certificate plain or in base64, and a token.
	private := regexp.MustCompile(
		`(\d+\.\d+\.\d+\.\d+|localhost|\]):\d+|/(tmp|home|root|Users)/|-----BEGIN|LS0tLS1CRUdJT|eyJhbGciOi|Bearer `,
	)
	fields, releases := newShift(capture, time.Time{}).releases, 0
	for i, round := range capture {
		texts := []string{round.Audit}
		for _, body := range round.Answers {
			texts = append(texts, body)
			for _, field := range fields.FindAllString(body, -1) {
				release, err := unpackRelease(field)
				if err != nil {
					t.Fatal(err)
				}
				texts, releases = append(texts, release), releases+1
			}
		}
		for _, text := range texts {
			if found := private.FindString(text); found != "" {
				t.Errorf("round %d holds %q", i, found)
			}
		}
	}
	if releases == 0 {
		t.Error("no Helm release was searched")
	}
}
