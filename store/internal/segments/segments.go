// Package segments encodes rows of calls as the payload that docs/file-format.md describes.
package segments

// Layout is what must be known of a payload to read it. An open segment holds one day, with
// the ids of its requests; a sealed one holds days of one month, with counts alone.
type Layout struct {
	// First and Last are day numbers.
	First  int  `json:"first"`
	Last   int  `json:"last"`
	Sealed bool `json:"sealed,omitempty"`
}

// The flags of a row.
const (
	deprecatedFlag = 1 << iota
	moreTouchedFlag
	// timesFlag says that each day has its successes and slots, which those of format 1 lack.
	timesFlag
	listedFlag
	workloadFlag
	lullFlag
)
