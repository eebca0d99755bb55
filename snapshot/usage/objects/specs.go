package objects

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage/source"
)

var autoscalers = snapshot.ResourceID{Group: "autoscaling", Name: "horizontalpodautoscalers"}

// namesAPIs reports whether the specs of a resource's objects name other APIs, which Kubernetes then looks up.
func namesAPIs(resource *snapshot.Resource) bool {
	return resource.Group == snapshot.AdmissionGroup || resource.ResourceID == autoscalers
}

// readSpecs keeps the admission rules and the references of one resource's objects.
func readSpecs(ctx context.Context, request source.Request, resource *snapshot.Resource) (facts snapshot.Facts, err error) {
	listing := cluster.Listing{API: resource.At(versionToList(request.Surface, resource)), Accept: cluster.JSON}
	for _, namespace := range request.EachNamespace() {
		listing.Namespace = namespace
		err := request.Client.List(ctx, listing, func(item cluster.Item) error { return addSpec(&facts, resource.ResourceID, item.Raw) })
		if err != nil {
			return facts, err
		}
	}
	return facts, nil
}

func addSpec(facts *snapshot.Facts, holder snapshot.ResourceID, text []byte) error {
	var object struct {
		Metadata metav1.ObjectMeta
		Spec     struct{ ParamKind, ScaleTargetRef snapshot.Type }
	}
	if err := json.Unmarshal(text, &object); err != nil {
		return err
	}
	meta := &object.Metadata
	for _, reference := range []snapshot.Reference{
		{Type: object.Spec.ParamKind, Path: snapshot.ParamKindPath},
		{Type: object.Spec.ScaleTargetRef, Path: snapshot.ScaleTargetPath},
	} {
		if reference.Kind != "" {
			facts.Referrers = append(facts.Referrers, snapshot.Referrer{
				Holder: holder, Namespace: meta.Namespace, Name: meta.Name, To: reference,
				Labels: snapshot.LabelsOf(meta.Labels), ManagedBy: snapshot.ManagedByOf(meta.Labels, meta.Annotations),
			})
		}
	}
	rules, err := snapshot.AdmissionRulesOf(holder, text)
	facts.Admission = append(facts.Admission, rules...)
	return err
}
