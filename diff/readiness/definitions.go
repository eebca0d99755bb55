package readiness

import (
	"fmt"
	"slices"
	"strings"

	"recorder/diff"
	"recorder/snapshot"
)

// definitionFindings says what changes inside the CRDs that the target brings, and
// what risks they carry. None of it blocks: whether it hurts depends on the objects.
func (a *assessment) definitionFindings() ([]Finding, error) {
	before, after := snapshot.NewSurface(), snapshot.NewSurface()
	var findings []Finding
	for id, next := range a.future.Resources {
		if next.CRD == nil {
			continue
		}
		current := a.now.Resources[id]
		// An installed CRD that is over a limit has shown that the limit does not apply to it.
		hazards := slices.DeleteFunc(diff.SizeHazards(next), func(h diff.Hazard) bool { return h.BytesLeft < 0 })
		// A CRD restored from a list of versions has no conversion, and nothing else inside.
		if next != current && next.CRD.Conversion != "" {
			var err error
			if hazards, err = diff.Hazards(next, a.Schemas); err != nil {
				return nil, err
			}
			if current != nil {
				before.Resources[id], after.Resources[id] = current, next
			}
		}
		for _, hazard := range hazards {
			findings = append(findings, a.hazardFinding(hazard))
		}
	}
	changes, err := diff.Compare(before, after, a.Schemas)
	for _, change := range changes {
		if len(change.Details) > 0 && change.Type != diff.PrinterColumns {
			findings = append(findings, a.changeFinding(change))
		}
	}
	return findings, err
}

func (a *assessment) changeFinding(change diff.Change) Finding {
	f := Finding{Rule: SchemaChange, Severity: Info, Message: "Changes inside, in ways that keep every valid object valid."}
	f.API, f.Resource = strings.TrimSuffix(change.API().GroupVersion().String(), "/"), change.Resource
	a.aboutCRD(&f, change.ResourceID())
	f.identity = f.Subject + " " + string(change.Type)
	switch {
	case change.Type == diff.MostStableVersion:
		f.Rule, f.API, f.Replacement = Migration, change.Group+"/"+change.From, change.Group+"/"+change.To
		f.Message = "The most stable version moves, and its schema differs: clients that follow must adapt to this."
	case change.Breaking:
		f.Severity, f.Message = Warning, "Keeps its name and changes inside: objects and clients that are valid today may be refused or lose fields."
		f.Steps = []Step{{Do: "Check the manifests and clients that use these fields, with `kubectl apply --dry-run=server` on a cluster that has the new CRDs."}}
	}
	for _, detail := range change.Details {
		text := detail.Path + ": " + detail.Detail
		if !detail.Breaking {
			text += " (compatible)"
		}
		f.Evidence = append(f.Evidence, Fact{Source: snapshot.SourceDiscovery, Detail: text})
	}
	return f
}

func (a *assessment) hazardFinding(hazard diff.Hazard) Finding {
	f := Finding{Rule: CRDSize, Severity: Warning, API: hazard.Group, Resource: hazard.Name, Message: CRDSize.Summary() + "."}
	a.aboutCRD(&f, hazard.ResourceID)
	f.identity = fmt.Sprint(f.Subject, " ", hazard.Type, " ", hazard.Version)
	f.Evidence = []Fact{{Source: snapshot.SourceDiscovery, Detail: hazard.Detail}}
	switch hazard.Type {
	case diff.NoConversion:
		f.Rule, f.Message = NoConversion, NoConversion.Summary()+"."
		f.Steps = []Step{{Do: "Have clients use the storage version, or give the CRD a conversion webhook."}}
	case diff.ApplySize:
		f.Steps = []Step{{Do: "Install it with `kubectl apply --server-side`, which needs no annotation."}}
	case diff.EtcdSize:
		f.Steps = []Step{{Do: "Drop old versions or descriptions from the CRD before it grows further."}}
	}
	return f
}

// conversionWebhooks finds the CRDs whose objects could not be listed for a failing webhook.
func (a *assessment) conversionWebhooks() []Finding {
	var findings []Finding
	for _, list := range a.Evidence.Scan.Lists {
		resource := a.now.Resources[list.ResourceID]
		if list.Problem == "" || list.Problem == "forbidden" || resource == nil || resource.CRD == nil || resource.CRD.Conversion != "Webhook" {
			continue
		}
		f := Finding{Rule: ConversionWebhook, Severity: Warning, API: list.Group, Resource: list.Name}
		a.aboutCRD(&f, list.ResourceID)
		f.Message = "Its objects cannot be listed, most likely for a failing conversion webhook, so they were not judged."
		f.Evidence = []Fact{{Source: snapshot.SourceObjects, Detail: list.Problem}}
		f.Steps = []Step{{
			Do:  "Bring back the webhook that the CRD names:",
			Run: kubectl("get", crds, snapshot.ObjectName{Name: list.String()}, "-o", "jsonpath={.spec.conversion.webhook.clientConfig}"),
		}}
		findings = append(findings, f)
	}
	return findings
}
