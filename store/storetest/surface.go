package storetest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	apiextensions "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

const crdsPerOperator = 10

const vocabulary = `access address affinity annotation backend backup bucket cache certificate claim class cluster
	condition config container controller credential default deadline endpoint event failure filter gateway header health host
	image ingress interval issuer key label limit listener mode monitor mount name namespace network node policy pool port
	probe protocol provider proxy queue quota reason reference region replica request resource retention retry role route rule
	schedule secret selector server service size source status storage strategy target template timeout token volume weight zone`

// crd is a custom resource at some revision of its operator.
type crd struct {
	number, revision int
}

func (d *crd) operator() int { return d.number / crdsPerOperator }

func (d *crd) id() snapshot.ResourceID {
	return snapshot.ResourceID{Group: fmt.Sprintf("operator%d.example.com", d.operator()), Name: fmt.Sprintf("widget%ds", d.number)}
}

// versions lists what is served, the storage version last. Each version is added in
// one revision, and the one before it is dropped two revisions later.
func (d *crd) versions() []string {
	name := func(step int) string {
		if early := []string{"v1alpha1", "v1beta1", "v1beta2"}; step < len(early) {
			return early[step]
		}
		return "v" + strconv.Itoa(step-2)
	}
	age := d.revision + d.operator()%6
	if step := age / 3; step > 0 && age%3 < 2 {
		return []string{name(step - 1), name(step)}
	}
	return []string{name(age / 3)}
}

func (c *cluster) install() {
	words := strings.Fields(vocabulary)
	for range 500 {
		sentence := make([]string, 6+c.random.IntN(14))
		for i := range sentence {
			sentence[i] = words[c.random.IntN(len(words))]
		}
		c.sentences = append(c.sentences, "The "+strings.Join(sentence, " ")+".")
	}
	for number := range c.CRDs {
		c.crds = append(c.crds, &crd{number: number})
	}
	c.surface = lifecycle.Project(snapshot.NewSurface(), FirstRelease)
}

// observe moves the cluster on to a day, and looks at it.
func (c *cluster) observe(number int, now time.Time) (snapshot.Observation, error) {
	release := FirstRelease + snapshot.Minor(min(3, 4*(number+1)/(c.Days+1)))
	c.surface = lifecycle.Project(c.surface, release)
	c.surface.Release = snapshot.Release{Minor: release, Version: fmt.Sprintf("v%s.4", release)}

	schemas, operators := snapshot.Schemas{}, c.crds[len(c.crds)-1].operator()+1
	for _, d := range c.crds {
		if number > 0 {
			if number%7 != 0 || (d.operator()-number/7)%min(10, operators) != 0 {
				continue
			}
			d.revision++
		}
		resource, err := snapshot.FromCRD(c.definition(d), schemas)
		if err != nil {
			return snapshot.Observation{}, err
		}
		c.surface.Install(resource)
	}
	return snapshot.Observation{
		Cluster: snapshot.Cluster{UID: "5ee0ed00-0000-4000-8000-000000000000", Name: "simulated", Server: "https://simulated.example.com"},
		Time:    now,
		Surface: c.surface,
		Schemas: schemas,
	}, nil
}

func (c *cluster) definition(d *crd) *apiextensions.CustomResourceDefinition {
	id, kind := d.id(), fmt.Sprintf("Widget%d", d.number)
	definition := &apiextensions.CustomResourceDefinition{Spec: apiextensions.CustomResourceDefinitionSpec{
		Group: id.Group,
		Names: apiextensions.CustomResourceDefinitionNames{Plural: id.Name, Singular: strings.ToLower(kind), Kind: kind},
		Scope: apiextensions.NamespaceScoped,
	}}
	definition.Name = id.String()
	definition.UID = types.UID(fmt.Sprintf("5ee0ed00-0000-4000-8000-%012d", d.number+1))
	definition.ResourceVersion = strconv.Itoa(1000*d.revision + d.number + 1)
	versions := d.versions()
	definition.Status.StoredVersions = versions
	for i, name := range versions {
		// A deprecated version lags a revision behind.
		lag := len(versions) - 1 - i
		definition.Spec.Versions = append(definition.Spec.Versions, apiextensions.CustomResourceDefinitionVersion{
			Name: name, Served: true, Storage: lag == 0, Deprecated: lag > 0,
			Schema:       &apiextensions.CustomResourceValidation{OpenAPIV3Schema: c.schema(d, d.revision-lag)},
			Subresources: &apiextensions.CustomResourceSubresources{Status: &apiextensions.CustomResourceSubresourceStatus{}},
			AdditionalPrinterColumns: []apiextensions.CustomResourceColumnDefinition{
				{Name: "Ready", Type: "string", JSONPath: `.status.conditions[?(@.type=="Ready")].status`},
				{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"},
			},
		})
	}
	return definition
}

// schema has a few sizes far above the typical one. Each revision adds fields, and every fourth drops one.
func (c *cluster) schema(d *crd, revision int) *apiextensions.JSONSchemaProps {
	random, words := rand.New(rand.NewPCG(c.Seed, uint64(d.number)+1)), strings.Fields(vocabulary)
	object := func() apiextensions.JSONSchemaProps {
		return apiextensions.JSONSchemaProps{Type: "object", Properties: map[string]apiextensions.JSONSchemaProps{}}
	}
	spec := object()
	parents := []apiextensions.JSONSchemaProps{spec}
	fields := int(float64(c.SchemaFields)*math.Exp(min(3, random.NormFloat64())-0.5)) + 3 + 2*(revision+1)
	for i := range fields {
		field := apiextensions.JSONSchemaProps{Type: []string{"string", "string", "integer", "boolean"}[random.IntN(4)]}
		parent := parents[random.IntN(len(parents))]
		if i%6 == 5 {
			field = object()
			parents = append(parents, field)
		}
		field.Description = c.sentences[random.IntN(len(c.sentences))] + " " + c.sentences[random.IntN(len(c.sentences))]
		if name := words[random.IntN(len(words))] + strconv.Itoa(i); i >= (revision+d.number%4)/4 {
			parent.Properties[name] = field
		}
	}
	root := object()
	root.Properties["spec"] = spec
	return &root
}
