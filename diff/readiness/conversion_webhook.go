package readiness

import "recorder/snapshot"

// ConversionWebhook is the name of a rule.
const ConversionWebhook Rule = "conversion-webhook"

var conversionWebhookRule = rule{ConversionWebhook, "A CRD's conversion webhook fails", findConversionWebhook}

// findConversionWebhook finds the CRDs whose objects could not be listed for a failing webhook.
func findConversionWebhook(x *index) result {
	var findings []Finding
	for _, list := range x.Evidence.Scan.Lists {
		resource := x.Now.Resources[list.ResourceID]
		failed := list.Problem != "" && list.Problem != "forbidden"
		if !failed || resource == nil || resource.CRD == nil || resource.CRD.Conversion != "Webhook" {
			continue
		}
		f := Finding{Rule: ConversionWebhook, Severity: Warning, API: list.Group, Resource: list.Name}
		f.aboutCRD(x.objects, list.ResourceID)
		f.Message = "Its objects cannot be listed, most likely for a failing conversion webhook, so they were not judged."
		f.Evidence = []Fact{{Source: snapshot.SourceObjects, Detail: list.Problem}}
		f.Steps = []Step{{
			Do:  "Bring back the webhook that the CRD names:",
			Run: kubectl("get", crds, snapshot.ObjectName{Name: list.String()}, "-o", "jsonpath={.spec.conversion.webhook.clientConfig}"),
		}}
		findings = append(findings, f)
	}
	return result{findings: findings}
}
