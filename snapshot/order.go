package snapshot

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/version"
)

// CompareVersions sorts version names most stable first, as Kubernetes does:
// v2, v1, v3beta1, v1beta2, v4alpha1, then all other names alphabetically.
func CompareVersions(a, b string) int {
	return cmp.Or(version.CompareKubeAwareVersionStrings(b, a), strings.Compare(a, b)) // it ranks v01 with v1
}

// compareNames orders by a and b, and only if they are equal reads thenA and thenB.
func compareNames(a, b, thenA, thenB string) int {
	if order := strings.Compare(a, b); order != 0 {
		return order
	}
	return strings.Compare(thenA, thenB)
}

// IsGA reports whether a version is named like v1 or v2.
func IsGA(name string) bool {
	digits, ok := strings.CutPrefix(name, "v")
	return ok && digits != "" && strings.Trim(digits, "0123456789") == ""
}

// Stability is what a version's name promises.
type Stability string

// A name outside the Kubernetes pattern, such as v1api20230501, promises nothing.
const (
	Stable  Stability = "stable"
	Beta    Stability = "beta"
	Alpha   Stability = "alpha"
	Unrated Stability = "unknown"
)

// StabilityOf rates a version by its name.
func StabilityOf(name string) Stability {
	if IsGA(name) {
		return Stable
	}
	for _, level := range []Stability{Beta, Alpha} {
		if major, minor, ok := strings.Cut(name, string(level)); ok && IsGA(major) && IsGA("v"+minor) {
			return level
		}
	}
	return Unrated
}
