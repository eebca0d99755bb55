package readiness

import "recorder/diff"

// Migration is the name of a rule.
const Migration Rule = "migration"

var migrationRule = rule{Migration, "A resource's most stable version moves to one with another schema", findMigration}

func findMigration(x *index) result {
	var findings []Finding
	for _, change := range x.definitions.changes {
		if change.Type == diff.MostStableVersion {
			f := changeFinding(Migration, change, x.objects)
			f.API, f.Replacement = change.Group+"/"+change.From, change.Group+"/"+change.To
			f.Message = "The most stable version moves, and its schema differs: clients that follow must adapt to this."
			findings = append(findings, f)
		}
	}
	return result{findings: findings}
}
