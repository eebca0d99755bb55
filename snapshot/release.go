package snapshot

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
)

// Minor is a minor release of Kubernetes 1: 25 stands for 1.25. Zero means none.
type Minor int

// ParseMinor reads "1.29", "1.29+", "v1.29.3-eks-adc7111" or "v1.30.2+k3s1".
func ParseMinor(text string) (Minor, error) {
	parsed, err := utilversion.ParseGeneric(text)
	if err != nil || parsed.Major() != 1 || parsed.Minor() == 0 || parsed.Minor() > 999 {
		return 0, fmt.Errorf("%q is not a Kubernetes release; write it like 1.33 or v1.33.2", text)
	}
	return Minor(parsed.Minor()), nil
}

func (m Minor) String() string {
	if m == 0 {
		return ""
	}
	return "1." + strconv.Itoa(int(m))
}

// MarshalText implements encoding.TextMarshaler.
func (m Minor) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Minor) UnmarshalText(text []byte) (err error) {
	*m = 0
	if len(text) > 0 {
		*m, err = ParseMinor(string(text))
	}
	return err
}

// Release is the Kubernetes release of an API server. A surface read from CRD files has none.
type Release struct {
	// Minor is the release whose APIs are served, which is older than Version under emulation.
	Minor Minor `json:"minor"`
	// Version is the server's gitVersion.
	Version string `json:"version"`
}

// ReleaseOf interprets the answer of /version.
func ReleaseOf(info version.Info) (Release, error) {
	served := info.GitVersion
	if info.EmulationMinor != "" {
		served = cmp.Or(info.EmulationMajor, "1") + "." + info.EmulationMinor
	} else if info.Minor != "" {
		served = info.Major + "." + info.Minor
	}
	minor, err := ParseMinor(served)
	return Release{Minor: minor, Version: info.GitVersion}, err
}

func (r Release) String() string {
	if binary, err := ParseMinor(r.Version); err != nil {
		return r.Minor.String()
	} else if binary != r.Minor {
		return r.Version + " as " + r.Minor.String()
	}
	return strings.TrimSpace(r.Version)
}

// compare orders releases by their numbers. A vendor's suffix has no order.
func (r Release) compare(other Release) int {
	mine, err := utilversion.ParseGeneric(r.Version)
	if err != nil || r.Minor != other.Minor {
		return cmp.Compare(r.Minor, other.Minor)
	}
	order, _ := mine.Compare(other.Version) // zero if the other has no numbers
	return order
}
