package render

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff/plan"
	"recorder/diff/readiness"
	"recorder/snapshot"
)

// scriptFunctions do the work. What is generated only calls them, with every name
// in a quoted word, a quoted here-document or a comment, and never with a line break.
//
//go:embed script.sh
var scriptFunctions string

var errNoIdentity = errors.New("a script must check which cluster it runs on, and the kube-system namespace was not read; " +
	"plan with --live, as a user who may get it")

// PlanScript writes a POSIX shell script for the mechanical steps of the first stage.
func PlanScript(w io.Writer, document app.Plan) error {
	if document.ClusterUID == "" {
		return errNoIdentity
	}
	view, steps := viewOf(document), document.Stages[0].Steps
	s := &script{}
	s.WriteString("#!/bin/sh\n")
	s.introduce(view)
	fmt.Fprintf(s, "\n%s\nmanager=%s\n", scriptFunctions, readiness.FieldManager)

	// Nothing runs before the last line, so a script that was cut short does nothing.
	s.WriteString("\nmain() {\n")
	fmt.Fprintf(s, "\tstart %s \"$@\"\n", words(Text(document.Cluster), document.ClusterUID))
	work := gather(steps)
	for _, batch := range work.marks {
		s.edit(batch)
	}
	for _, migration := range work.migrations {
		s.beginMigration(migration, work.switches[migration.CRD.Name])
	}
	if len(work.migrations) > 0 {
		fmt.Fprintf(s, "\n\t# Each API server must have taken up the storage version before anything is written.\n")
		fmt.Fprintf(s, "\tsleep %d\n", readiness.SettleSeconds)
	}
	// An edit also stores its object anew, so the migration passes over those.
	for _, batch := range work.edits {
		s.edit(batch)
	}
	for _, migration := range work.migrations {
		fmt.Fprintf(s, "\n\tmigrate %s\n", words(migration.CRD.Name, readiness.Address(migration.API), migration.StoredVersions()))
	}
	fmt.Fprintf(s, "\n\tfinish %s\n}\n\nmain \"$@\"\n", words(whatRemains(steps)))
	_, err := io.WriteString(w, s.String())
	return err
}

func whatRemains(steps []plan.Step) string {
	left := countOf(steps, func(step plan.Step) bool { return step.When == readiness.Before && !step.Scripted && !step.Optional })
	if left == 0 {
		return "Report again, and upgrade once the verdict is ready."
	}
	return fmt.Sprintf("Before the upgrade, take the %s for people at the top of this script, even if a report no longer shows them.",
		snapshot.Count(left, "step"))
}

type script struct{ strings.Builder }

func words(all ...string) string { return shellescape.QuoteCommand(all) }

func (s *script) comment(lead, paragraph string) {
	for _, line := range wrap(Text(paragraph), width-len(lead)) {
		s.WriteString(strings.TrimRight("# "+lead+line, " ") + "\n")
		lead = strings.Repeat(" ", len(lead))
	}
}

// introduce lists every step of the stage.
func (s *script) introduce(view planView) {
	s.comment("", fmt.Sprintf("Stage 1 of %d for %s: %s. Made by recorder plan at %s UTC.",
		len(view.Stages), subjectOf(view.AsReport()), view.Stages[0].Target, minute(view.Time)))
	s.comment("", "")
	s.comment("", "Usage: sh FILE [CONTEXT]")
	s.comment("", "It takes the steps marked [script], and no others. It saves each object before it changes it, "+
		"and is safe to interrupt and to run again.")
	if !view.Covered() {
		s.comment("", "Not everything could be seen, so steps may be missing.")
	}
	for i, step := range view.Stages[0].Steps {
		s.comment("", "")
		lead := fmt.Sprintf("%d. ", i+1)
		indent := strings.Repeat(" ", len(lead))
		s.comment(lead, fmt.Sprintf("%s, %s: %s%s", timeTitles[step.When], step.Owner, tagOf(step), sentence(step.Do)))
		if why := view.why(step); why != "" {
			s.comment(indent+"Why: ", why)
		}
		if step.Scripted {
			s.comment(indent, snapshot.Abridge(view.subjectsOf(step), 2))
			continue
		}
		for _, line := range slices.Concat(view.subjectsOf(step), step.Commands) {
			s.WriteString("# " + indent + Text(line) + "\n")
		}
	}
}

func (s *script) edit(b *batch) {
	title := fmt.Sprintf("%s of %s (%s)", b.what, b.api.ResourceID(), snapshot.Count(len(b.objects), "object"))
	fmt.Fprintf(s, "\n\tedit %s", words(Text(title), b.patch.Type, b.patch.Text, b.old))
	s.rows("", b.objects...)
}

// rows ends a command with a here-document. No row can be its end, since each has tabs.
func (s *script) rows(rest string, objects ...readiness.Scanned) {
	s.WriteString(" <<'END'" + rest + "\n")
	for _, object := range objects {
		s.WriteString(rowOf(object) + "\n")
	}
	s.WriteString("END\n")
}

// beginMigration takes a nil change for a CRD that has its storage version already.
func (s *script) beginMigration(migration readiness.StorageMigration, change *readiness.StorageSwitch) {
	const quietly = ` >/dev/null 2>>"$errors"`
	target := words(migration.CRD.Name, migration.Storage)
	fmt.Fprintf(s, "\n\tif check_crd %s", words(migration.CRD.Name))
	s.rows("; then", migration.CRD)
	if change != nil {
		fmt.Fprintf(s, "\t\tif ! stores %s", target)
		if migration.RestsOnContents {
			fmt.Fprintf(s, " && check_objects %s", words(readiness.Address(migration.API)))
			s.rows("; then", objectsOf(migration)...)
		} else {
			s.WriteString("; then\n")
		}
		fmt.Fprintf(s, "\t\t\t%s%s\n\t\tfi\n", change.Switch(), quietly)
		fmt.Fprintf(s, "\t\t%s%s ||\n\t\t\tleave %s\n", change.Disown(), quietly,
			words(migration.CRD.Name+": its versions still belong to the field manager "+readiness.FieldManager))
	}
	fmt.Fprintf(s, "\t\tbegin_migration %s\n\tfi\n", target)
}

func objectsOf(migration readiness.StorageMigration) []readiness.Scanned {
	objects := make([]readiness.Scanned, len(migration.Objects))
	for i := range objects {
		objects[i] = readiness.Scanned{Object: &migration.Objects[i], API: migration.API, Kind: migration.Kind}
	}
	return objects
}
