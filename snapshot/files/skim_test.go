package files

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"recorder/snapshot"
)

// everyday holds each form that skim knows.
const everyday = `# a comment
kind: "Widget" # another
apiVersion: example.com/v1
metadata:
  name: 'it''s'
  namespace: shop
  finalizers:
  - a
  labels: {a: b, "c": 'd'}
  annotations:
    "helm.sh/hook": pre-install,post-install
    empty:
    nothing: null
    word: "null"
    long: one
      two

    text: |+
      line

spec:
  list:
  - a: 1
    b: [x, "y\n", [z], {}]
  - - nested
    - -1
  -
    own: line
  url: http://example.com/a#b # c
  quoted: "one \
    two"
  folded: >-
    größer: {{ x }}
      more
  alone:
    value
`

type head struct {
	Line                int
	Type                snapshot.Type
	Name                snapshot.ObjectName
	Labels, Annotations map[string]string
	Fault               error
}

func headOf(root *yaml.Node) head {
	d := newDocument(piece{Place: Place{Line: 1}}, root)
	return head{d.Line, d.Type, d.Name(), d.Labels(), d.Annotations(), d.check()}
}

// skimAgrees reports whether skim vouched for the text, and fails if the parser would have said otherwise.
func skimAgrees(t *testing.T, text string) (vouched bool) {
	t.Helper()
	for p := range split("", []byte(text)) {
		skimmed := skim(p.text)
		if skimmed == nil {
			continue
		}
		roots, err := parseYAML(p.text)
		if err != nil || len(roots) != 1 {
			t.Fatalf("skim vouched for %q, where the parser finds %d documents and %v", p.text, len(roots), err)
		}
		if diff := cmp.Diff(headOf(roots[0]), headOf(skimmed)); diff != "" {
			t.Fatalf("in %q (-parsed +skimmed):\n%s", p.text, diff)
		}
		vouched = true
	}
	return vouched
}

func TestSkimKnowsTheEverydayStyle(t *testing.T) {
	for _, text := range []string{everyday, strings.ReplaceAll(strings.Replace(everyday, `one \`, "one", 1), "\n", "\r\n")} {
		if !skimAgrees(t, text) {
			t.Errorf("skim left this to the parser:\n%s", text)
		}
	}
}

func TestSkimAgreesWithTheParserOnMistypedDocuments(t *testing.T) {
	slips := strings.Split(" |  |\n|\n |\n  |\t|\r\n|:|: |- |-|#| #|\"|'|\\|[|]|{|}|,|>|&a |*a|!|?|? |%|<<: |...|---|a|a: b\n|\u0085", "|")
	slips = append(slips, "|", "|\n", "")
	random, vouched := rand.New(rand.NewPCG(1, 2)), 0
	const rounds = 10_000
	for range rounds {
		text := []byte(everyday)
		for range 1 + random.IntN(3) {
			at := random.IntN(len(text))
			text = slices.Replace(text, at, min(len(text), at+random.IntN(2)*random.IntN(12)), []byte(slips[random.IntN(len(slips))])...)
		}
		if skimAgrees(t, string(text)) {
			vouched++
		}
	}
	if vouched < rounds/10 {
		t.Errorf("skim vouched for only %d of %d, which tests too little", vouched, rounds)
	}
}

func FuzzSkim(f *testing.F) {
	f.Add(everyday)
	for line := range strings.Lines(everyday) {
		f.Add("metadata:\n labels:\n" + line)
	}
	f.Fuzz(func(t *testing.T, text string) { skimAgrees(t, text) })
}
