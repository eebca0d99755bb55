package server

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v7/fieldpath"

	"recorder/snapshot"
)

// merged is the CRD as an apply leaves it. Helm, kubectl apply and server-side apply all keep a field
// that the file does not mention and that its installer never set.
func (in Install) merged() *CRD {
	merged := *in.CRD
	if in.KeepsUnknownFields() {
		merged.Spec.PreserveUnknownFields = new(true)
	}
	if in.KeepsConversion() {
		merged.Spec.Conversion = in.Installed.Spec.Conversion
	}
	return &merged
}

// KeepsUnknownFields reports whether the installed CRD still has the preserveUnknownFields that v1beta1
// defaulted to true, and an apply of the new one leaves it so.
func (in Install) KeepsUnknownFields() bool {
	if in.Installed == nil || in.Legacy || in.SetsUnknownFields {
		return false
	}
	var lastApplied struct {
		Spec struct{ PreserveUnknownFields bool }
	}
	_ = json.Unmarshal([]byte(in.Installed.Annotations[snapshot.LastAppliedAnnotation]), &lastApplied) // most have none
	applied := slices.ContainsFunc(in.owners("spec", "preserveUnknownFields"), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation == metav1.ManagedFieldsOperationApply
	})
	keeps := in.Installed.Spec.PreserveUnknownFields
	return keeps != nil && *keeps && !lastApplied.Spec.PreserveUnknownFields && !applied
}

// KeepsConversion reports whether an operator has written its webhook into the installed CRD, and the file leaves that to it.
func (in Install) KeepsConversion() bool {
	return hasWebhook(in.Installed) && !in.SetsConversion && len(in.otherManagers("spec", "conversion", "strategy")) > 0
}

func hasWebhook(crd *CRD) bool {
	return crd != nil && crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensions.WebhookConverter
}

// leftoverWebhook finds a caBundle that would stay behind when server-side apply removes the webhook.
func (in Install) leftoverWebhook() []Fault {
	if !hasWebhook(in.Installed) || hasWebhook(in.merged()) {
		return nil
	}
	owner := strings.Join(in.otherManagers("spec", "conversion", "webhook", "clientConfig", "caBundle"), " and ")
	reason := "belongs to the field manager " + owner + ", so it stays, and may not be set without the strategy Webhook"
	if len(in.Installed.ManagedFields) == 0 {
		reason = "stays if another field manager injected it, and may not be set without the strategy Webhook"
	} else if owner == "" {
		return nil
	}
	return []Fault{{Field: "spec.conversion.webhook.clientConfig.caBundle", Reason: reason, Kind: LeftoverWebhook}}
}

// otherManagers names those who own a field of the installed CRD and not its versions, as its installer does.
func (in Install) otherManagers(path ...any) []string {
	installers := in.owners("spec", "versions")
	var others []string
	for _, owner := range in.owners(path...) {
		if !slices.ContainsFunc(installers, func(installer metav1.ManagedFieldsEntry) bool { return installer.Manager == owner.Manager }) {
			others = append(others, owner.Manager)
		}
	}
	return others
}

func (in Install) owners(path ...any) []metav1.ManagedFieldsEntry {
	return slices.DeleteFunc(slices.Clone(in.Installed.ManagedFields), func(entry metav1.ManagedFieldsEntry) bool {
		var owned fieldpath.Set
		return entry.FieldsV1 == nil || owned.FromJSON(entry.FieldsV1.GetRawReader()) != nil || !owned.Has(fieldpath.MakePathOrDie(path...))
	})
}
