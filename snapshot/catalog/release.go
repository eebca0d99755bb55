package catalog

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/version"
)

// Release is a minor release of an operator. The zero Release is before all others.
type Release struct {
	Major, Minor uint
}

// ParseRelease reads "1.16", "v1.16.2" or "1.16.2-eks.1" as the minor release 1.16.
func ParseRelease(text string) (Release, error) {
	parsed, err := version.ParseGeneric(text)
	if err != nil {
		return Release{}, fmt.Errorf("%q is not a release; write it like 1.16 or v1.16.2", text)
	}
	return Release{Major: parsed.Major(), Minor: parsed.Minor()}, nil
}

// patchRelease writes "v1.16.2-eks.1" as 1.16.2. It is empty for a version with no third number.
func patchRelease(text string) string {
	parsed, err := version.ParseGeneric(text)
	if err != nil || len(parsed.Components()) < 3 {
		return ""
	}
	return fmt.Sprintf("%d.%d.%d", parsed.Major(), parsed.Minor(), parsed.Patch())
}

// patchOf returns the third number of a version or a tag, or zero.
func patchOf(text string) uint {
	parsed, err := version.ParseGeneric(strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsDigit(r) }))
	if err != nil {
		return 0
	}
	return parsed.Patch()
}

// Compare orders releases, oldest first.
func (r Release) Compare(other Release) int {
	return cmp.Or(cmp.Compare(r.Major, other.Major), cmp.Compare(r.Minor, other.Minor))
}

// After reports whether r is the newer of the two.
func (r Release) After(other Release) bool { return r.Compare(other) > 0 }

func (r Release) String() string { return fmt.Sprintf("%d.%d", r.Major, r.Minor) }

// MarshalText implements encoding.TextMarshaler.
func (r Release) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (r *Release) UnmarshalText(text []byte) error {
	majorText, minorText, _ := strings.Cut(string(text), ".")
	major, majorErr := strconv.ParseUint(majorText, 10, 32)
	minor, minorErr := strconv.ParseUint(minorText, 10, 32)
	*r = Release{Major: uint(major), Minor: uint(minor)}
	return cmp.Or(majorErr, minorErr)
}
