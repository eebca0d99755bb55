package readiness

import "recorder/diff"

// NoConversion is the name of a rule.
const NoConversion Rule = "no-conversion"

const noConversionSummary = "A CRD's versions differ in schema while its conversion is None"

var noConversionRule = rule{NoConversion, noConversionSummary, findNoConversion}

func findNoConversion(x *index) result {
	var findings []Finding
	for _, hazard := range x.definitions.hazards {
		if hazard.Type == diff.NoConversion {
			f := hazardFinding(NoConversion, hazard, x.objects)
			f.Message = noConversionSummary + "."
			f.Steps = []Step{{Do: "Have clients use the storage version, or give the CRD a conversion webhook."}}
			findings = append(findings, f)
		}
	}
	return result{findings: findings}
}
