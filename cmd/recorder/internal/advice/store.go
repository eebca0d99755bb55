package advice

import (
	"errors"

	"recorder/store"
)

const salvage = "restore a backup, or save what is readable with `recorder db export --salvage`"

// storeAdvice has the kinds of ErrDamaged before ErrDamaged itself.
var storeAdvice = []struct {
	err error
	try string
}{
	{store.ErrNoHistory, "start one with `recorder snapshot`, or name another with --db"},
	{store.ErrNotAFile, "name the history's file with --db"},
	{store.ErrNotAHistory, "name another file with --db, or, if it was a history, " + salvage},
	{store.ErrBeyondSaving, "restore a backup, or name another file with --db"},
	{store.ErrDamaged, salvage},
	{store.ErrOtherCluster, "name another file with --db"},
	{store.ErrNoObservation, "`recorder log` shows those that it has"},
	{store.ErrClaimed, "stop it, or name another file with --db"},
	{store.ErrHistoryExists, "name a new file with --db"},
	{store.ErrNotAnExport, "give the unchanged output of `recorder db export`"},
	{store.ErrNotAHead, "give the 64 hex digits that `recorder db verify` printed"},
}

func forStore(err error) string {
	for _, advice := range storeAdvice {
		if errors.Is(err, advice.err) {
			return advice.try
		}
	}
	return ""
}
