package app

import (
	"strings"
	"testing"
)

func TestATargetIsOneRelease(t *testing.T) {
	one := "1.25 v1.25.3 1.25.x 1.29+ v1.29.3-eks-adc7111 v1.30.2+k3s1 1.30.4-gke.1348000 1.31.0-rc.1 v1.28.7+vmware.1-fips.1"
	several := "1.24,1.25 1.24-1.25 1.24-25 1.24..1.25 1.24/1.25 v1.24.0-v1.25.0 1.24+1.25 1.24->1.25 1.24.1.25 1.2x5 1.24.3-eks-1.25.1"
	for text := range strings.FieldsSeq(one) {
		if err := new(loaded).addRelease(text); err != nil {
			t.Error(err)
		}
	}
	for _, text := range append(strings.Fields(several), "1.24 1.25", "1.24\n1.25") {
		if new(loaded).addRelease(text) == nil {
			t.Errorf("%q is taken for one release", text)
		}
	}
}
