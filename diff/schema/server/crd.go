package server

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	servercompatibility "k8s.io/apiserver/pkg/util/compatibility"
	basecompatibility "k8s.io/component-base/compatibility"

	"recorder/snapshot"
)

// CRD is a CustomResourceDefinition in the form that the API server validates.
type CRD = apiextensions.CustomResourceDefinition

// Install is a CRD about to be applied.
type Install struct {
	snapshot.Definition
	// Installed is the CRD that it replaces, or nil.
	Installed *CRD
}

// Fault is a reason for which the API server refuses a CRD.
type Fault struct {
	Field, Reason string
	Kind          FaultKind
}

// FaultKind sorts faults by what mends them.
type FaultKind int

// The kinds of fault. The last two depend on how the CRD is applied.
const (
	Invalid FaultKind = iota
	// Immutable is a change to the scope or the kind.
	Immutable
	// UnknownFunction is a CEL rule that calls what the release does not have.
	UnknownFunction
	// PlaceholderCA is a caBundle that holds no certificate.
	PlaceholderCA
	// LegacyUnknownFields comes of the installed CRD's preserveUnknownFields, which an apply leaves as it is.
	LegacyUnknownFields
	// LeftoverWebhook refuses server-side apply, which keeps what another manager wrote.
	LeftoverWebhook
	// UnknownField refuses a client that asks for strict validation, as kubectl does.
	UnknownField
)

// Certain reports whether the CRD is refused by every usual way to apply it.
func (k FaultKind) Certain() bool { return k < LeftoverWebhook }

// ValidateCRDs returns the faults of each CRD, as a release finds them. It leaves out a stored version
// that the CRD drops, which is a matter of its objects.
func ValidateCRDs(ctx context.Context, release snapshot.Minor, installs []Install) [][]Fault {
	if len(installs) == 0 {
		return nil
	}
	// The server's validation takes its CEL libraries from a variable of the process, and from no argument.
	releaseInForce.Lock()
	defer releaseInForce.Unlock()
	effectiveVersion().SetMinCompatibilityVersion(compatibility(release))

	faults := make([][]Fault, len(installs))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, install := range installs {
		workers.Go(func() error {
			faults[i] = install.faults(ctx, release)
			return nil
		})
	}
	_ = workers.Wait() // none fails
	return faults
}

var releaseInForce sync.Mutex

var effectiveVersion = sync.OnceValue(func() basecompatibility.MutableEffectiveVersion {
	registry := servercompatibility.DefaultComponentGlobalsRegistry
	version, _ := registry.ComponentGlobalsOrRegister(
		basecompatibility.DefaultKubeComponent, servercompatibility.DefaultBuildEffectiveVersion(), nil)
	return version
})

func (in Install) faults(ctx context.Context, release snapshot.Minor) []Fault {
	in.CRD = in.Whole()
	faults := slices.Concat(in.leftoverWebhook(), unknownFields(&in.CRD.Spec, release))
	next := asRead(in.merged(), release)
	for _, err := range validate(ctx, next, in.predecessor(next, release)) {
		fault := Fault{Field: externalField.Replace(err.Field), Reason: brief(cmp.Or(err.Detail, err.Type.String())), Kind: in.kindOf(err)}
		if !strings.HasPrefix(err.Field, "status.") && (fault.Kind != PlaceholderCA || release >= checkedCABundle) {
			faults = append(faults, fault)
		}
	}
	slices.SortFunc(faults, func(a, b Fault) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), strings.Compare(a.Field, b.Field), strings.Compare(a.Reason, b.Reason))
	})
	return slices.Compact(faults)
}

// predecessor is what the CRD is validated as an update of, or nil for a create.
func (in Install) predecessor(next *CRD, release snapshot.Minor) *CRD {
	var old *CRD
	switch {
	case in.Installed != nil && !in.Legacy:
		old = asRead(in.Installed, release)
	case in.Legacy || in.CRD.UID != "":
		// The server still holds an update to the laxer rules under which the CRD was accepted.
		old = next.DeepCopy()
		if in.Installed != nil {
			old.Spec.Scope, old.Spec.Names = in.Installed.Spec.Scope, in.Installed.Spec.Names
		}
	default:
		return nil
	}
	apiextensions.SetCRDCondition(old, apiextensions.CustomResourceDefinitionCondition{
		Type: apiextensions.Established, Status: apiextensions.ConditionTrue,
	})
	return old
}

func validate(ctx context.Context, next, old *CRD) field.ErrorList {
	if old == nil {
		return validation.ValidateCustomResourceDefinition(ctx, next)
	}
	next.ResourceVersion, old.ResourceVersion = "1", "1"
	return validation.ValidateCustomResourceDefinitionUpdate(ctx, next, old)
}

// asRead returns a copy of a CRD with only what its author sets, and a release knows.
func asRead(crd *CRD, release snapshot.Minor) *CRD {
	read := &CRD{
		Name: crd.Name, Labels: crd.Labels, Annotations: crd.Annotations,
		Spec: *crd.Spec.DeepCopy(),
	}
	for _, schema := range schemasOf(&read.Spec) {
		dropUnsupported(schema, release)
	}
	if release < selectableFields {
		read.Spec.SelectableFields = nil
		for i := range read.Spec.Versions {
			read.Spec.Versions[i].SelectableFields = nil
		}
	}
	return read
}

func schemasOf(spec *apiextensions.CustomResourceDefinitionSpec) []*apiextensions.JSONSchemaProps {
	var schemas []*apiextensions.JSONSchemaProps
	if spec.Validation != nil {
		schemas = append(schemas, spec.Validation.OpenAPIV3Schema)
	}
	for _, version := range spec.Versions {
		if version.Schema != nil {
			schemas = append(schemas, version.Schema.OpenAPIV3Schema)
		}
	}
	return schemas
}

func (in Install) kindOf(err *field.Error) FaultKind {
	aboutUnknownFields := strings.Contains(err.Field+err.Detail, "spec.preserveUnknownFields")
	switch {
	case strings.HasSuffix(err.Field, ".caBundle"):
		return PlaceholderCA
	case aboutUnknownFields && in.KeepsUnknownFields():
		return LegacyUnknownFields
	case err.Detail == "field is immutable":
		return Immutable
	case strings.Contains(err.Detail, "undeclared reference"):
		return UnknownFunction
	}
	return Invalid
}

// externalField respells the server's internal form of a CRD as a file has it.
var externalField = strings.NewReplacer(
	"spec.validation.", "spec.versions[*].schema.",
	"spec.subresources", "spec.versions[*].subresources",
	"spec.additionalPrinterColumns", "spec.versions[*].additionalPrinterColumns",
	"spec.selectableFields", "spec.versions[*].selectableFields",
	"spec.conversion.webhookClientConfig", "spec.conversion.webhook.clientConfig",
	"spec.conversion.conversionReviewVersions", "spec.conversion.webhook.conversionReviewVersions",
)
