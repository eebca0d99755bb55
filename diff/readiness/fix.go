package readiness

import (
	"fmt"

	"al.essio.dev/pkg/shellescape"

	"recorder/snapshot"
)

// change is the step that moves something to the replacement, or says that there is none.
func (f *Finding) change(what, then string) Step {
	var step Step
	switch {
	case f.Replacement == "" && f.Severity != Blocker:
		return Step{When: After, Do: "Nothing for now: the target serves no newer version of it."}
	case f.Replacement == "":
		return Step{Do: fmt.Sprintf("No version replaces it: drop it from %s before the upgrade.", what)}
	case f.ReplacementPending:
		const when = "during the upgrade, not before: today's cluster does not serve it yet"
		step = Step{When: During, Do: fmt.Sprintf("Change %s to %s %s.", what, f.Replacement, when)}
	default:
		step = Step{Do: fmt.Sprintf("Change %s to %s%s.", what, f.Replacement, then)}
	}
	if f.replacementIsOff {
		step.Do += fmt.Sprintf(" %s is off by default: %s.", f.Replacement, howToSwitchOn(f.Replacement))
	}
	return step
}

// canActNow reports whether there is a replacement that today's cluster serves.
func (f *Finding) canActNow() bool { return f.Replacement != "" && !f.ReplacementPending }

// changeAtSource is change for something that a deployer would put back if it were edited in the cluster.
func (f *Finding) changeAtSource(managedBy snapshot.ManagedBy, otherwise Step) Step {
	switch managedBy.Deployer {
	case "":
		return otherwise
	case snapshot.Helm, snapshot.FluxHelmRelease:
		return f.change("the chart of "+managedBy.String(), ", and upgrade the release")
	}
	return f.change("the source of "+managedBy.String(), ", and let it sync")
}

// command quotes each argument, so that a name from a cluster stays one word of text.
func command(arguments ...string) string { return shellescape.QuoteCommand(arguments) }

// kubectl builds a command on one object. Joined to its resource, no name can pass for a flag.
func kubectl(verb string, id snapshot.ResourceID, name snapshot.ObjectName, arguments ...string) string {
	words := []string{"kubectl", verb, id.String() + "/" + name.Name}
	if name.Namespace != "" {
		words = append(words, "-n", name.Namespace)
	}
	return command(append(words, arguments...)...)
}
