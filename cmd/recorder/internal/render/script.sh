set -u
umask 077
LC_ALL=C
export LC_ALL

# An object is known by a key, and its state is a list of its field managers, its owners and its generation.
# Both are URL-encoded, so that no name can break a line or a field.
key='{{.apiVersion}}/{{.kind}}/{{or .metadata.namespace ""}}/{{urlquery .metadata.name}}'
state='{{range .metadata.managedFields}};m={{urlquery .apiVersion}},{{urlquery (or .manager "")}},{{.operation}},'
state=$state'{{with .subresource}}{{urlquery .}}{{end}},{{if ne (or .subresource "") "status"}}{{or .time ""}}{{end}}{{end}}'
state=$state'{{range .metadata.ownerReferences}};o={{urlquery .apiVersion}},{{urlquery .kind}},{{urlquery .name}}{{end}}'
state=$state'{{with .metadata.generation}};g={{.}}{{end}};'
context='' work=''

say() { printf '%s\n' "$*"; }

kubectl() { command kubectl ${context:+"--context=$context"} ${work:+"--cache-dir=$work/cache"} "$@"; }

# start CLUSTER UID [CONTEXT] makes sure of the cluster, and makes the folder for saved objects.
start() {
	case $#:${3-} in
	2: | 3:[!-]*) ;;
	*) say "usage: sh $0 [CONTEXT]" >&2 && exit 2 ;;
	esac
	context=${3:-$(command kubectl config current-context 2>/dev/null)}
	uid=$(kubectl get namespace kube-system -o 'jsonpath={.metadata.uid}') || exit 2
	if [ "$uid" != "$2" ]; then
		say "This script is for the cluster $1, and kubectl points at another. Nothing was changed." >&2
		exit 2
	fi
	saved=./recorder-saved-$(date -u +%Y%m%dT%H%M%SZ)-$$
	mkdir "$saved" "$saved/work" || exit 2
	work=$saved/work errors=$saved/errors.log saves=0
	for file in left written generations; do
		: >"$work/$file"
	done
	say "Changing the cluster $1. Each object is first saved in $saved."
}

# leave WHAT notes something that was not done.
leave() { printf '\t%s\n' "$*" >>"$work/left" || exit 1; }

# save ARGUMENT... keeps what kubectl get returns, and lists the key and the state of just that in the file found.
save() {
	saves=$((saves + 1))
	: >"$work/found" || return
	kubectl get "$@" -o json --show-managed-fields >"$saved/$saves.json" 2>>"$errors" || return
	grep '"uid"' "$saved/$saves.json" >/dev/null
	[ $? -ne 1 ] || return 0
	kubectl patch --local -f "$saved/$saves.json" --type=merge -p '{}' \
		-o go-template="$key"'{{"\t"}}'"$state"'{{"\n"}}' >"$work/found" 2>>"$errors"
}

# compare OLD holds the file found against the file scanned, whose rows are a key, a state, a name and a manifest.
# An object with none of the OLD parts in its state is done. One that is as scanned goes into the file todo.
# It fails if any has changed.
compare() {
	: >"$work/todo" && awk -F '\t' -v old="$1" -v left="$work/left" -v todo="$work/todo" -v own=",$manager," '
		function holdsAny(state, parts,    part, i) {
			for (i = split(parts, part, " "); i > 0; i--) if (index(state, part[i])) return 1
			return 0
		}
		function hasChanged(state, scanned,    part, i) {
			for (i = split(state, part, ";"); i > 0; i--) {
				if (part[i] == "" || index(part[i], own) || (part[i] ~ /^g=/ && scanned !~ /;g=/)) continue
				if (!index(scanned, ";" part[i] ";")) return 1
			}
			return 0
		}
		FILENAME == ARGV[1] { found[$1] = $2; next }
		!($1 in found) { print "  " $3 ": deleted since the scan"; next }
		old != "" && !holdsAny(found[$1], old) { next }
		hasChanged(found[$1], $2) { print $1 "\t" $3 ": changed since the scan" >>left; failed = 1; next }
		{ print >todo }
		END { exit failed }
	' "$work/found" "$work/scanned"
}

# save_scanned reads rows as in the file scanned, and saves their objects.
save_scanned() {
	cat >"$work/scanned" && awk -F '\t' '{ print $4 }' "$work/scanned" >"$work/objects.json" &&
		save -f "$work/objects.json" --ignore-not-found
}

# write TYPE PATCH patches all objects of the file todo with one kubectl. Those that it reports back go into the file written.
write() {
	[ -s "$work/todo" ] || return 0
	awk -F '\t' '{ print $4 }' "$work/todo" >"$work/objects.json" || return
	total=$(grep -c '' "$work/todo") count=0
	kubectl patch -f "$work/objects.json" --field-manager="$manager" --type="$1" -p "$2" \
		-o go-template="$key"'{{"\n"}}' 2>>"$errors" | while IFS= read -r line; do
		say "$line" >>"$work/written"
		count=$((count + 1))
		[ $((count % 250)) -ne 0 ] && [ "$count" -ne "$total" ] || say "  $count of $total written"
	done
}

# unwritten FILE prints the rows of a file whose objects this run has not written.
unwritten() { awk -F '\t' 'FILENAME == ARGV[1] { written[$1]; next } !($1 in written)' "$work/written" "$1"; }

# refused names the objects of the file todo that could not be written.
refused() { unwritten "$work/todo" | awk -F '\t' '{ print $1 "\t" $3 ": the write failed" }' >>"$work/left" || exit 1; }

# edit TITLE TYPE PATCH OLD patches the objects whose rows it reads, unless they are done or have changed.
edit() {
	say "$1"
	if ! save_scanned; then
		leave "$1: the objects could not be saved"
		return
	fi
	compare "$4" || [ -s "$work/left" ] || exit 1
	write "$2" "$3"
	refused
}

# check_crd CRD saves the CRD whose row it reads, and fails if it is not as scanned.
check_crd() {
	say "Storage version of $1"
	save_scanned && compare '' && [ -s "$work/todo" ] && return
	leave "$1: not migrated, since the CRD is not as scanned"
	return 1
}

# check_objects RESOURCE fails if an object is not among the rows that it reads, or has changed.
# It may then hold a value that the new storage version would prune.
check_objects() {
	cat >"$work/scanned" && save "$1" --all-namespaces && compare '' && awk -F '\t' -v left="$work/left" '
		FILENAME == ARGV[1] { scanned[$1]; next }
		!($1 in scanned) { print $1 "\t" $1 ": new since the scan" >>left; failed = 1 }
		END { exit failed }
	' "$work/scanned" "$work/found"
}

read_crd() { kubectl get "customresourcedefinitions.apiextensions.k8s.io/$1" -o "jsonpath=$2" 2>>"$errors"; }

# stores CRD VERSION succeeds if that is the storage version.
stores() { [ "$(read_crd "$1" '{.spec.versions[?(@.storage==true)].name}')" = "$2" ]; }

# begin_migration CRD VERSION notes the generation of a CRD that stores the version. Only that generation is migrated.
begin_migration() {
	generation=$(read_crd "$1" '{.spec.versions[?(@.storage==true)].name} {.metadata.generation}')
	case $generation in
	"$2 "[0-9]*) say "$1 ${generation#* }" >>"$work/generations" ;;
	*) leave "$1: not migrated, since its storage version is not $2" ;;
	esac
}

# migrate CRD RESOURCE STORED writes each object that this run has not written yet, and then sets storedVersions.
migrate() {
	generation=$(awk -v crd="$1" '$1 == crd { print $2 }' "$work/generations")
	[ -n "$generation" ] && [ "$(read_crd "$1" '{.status.storedVersions}')" != "$3" ] || return 0
	say "Storage migration of $1"
	if ! rewrite "$1" "$2"; then
		leave "$1: storedVersions stays as it is, since not every object was written"
		return
	fi
	patch='[{"op":"test","path":"/metadata/generation","value":'$generation'},'
	patch=$patch'{"op":"replace","path":"/status/storedVersions","value":'$3'}]'
	if kubectl patch "customresourcedefinitions.apiextensions.k8s.io/$1" --subresource=status \
		--field-manager="$manager" --type=json -p "$patch" >/dev/null 2>>"$errors"; then
		say "  storedVersions is $3"
	else
		leave "$1: storedVersions could not be set, or the CRD has changed meanwhile"
	fi
}

# rewrite CRD RESOURCE succeeds only if each object that was there before, and still is, has been written.
rewrite() {
	save "$2" --all-namespaces && unwritten "$work/found" >"$work/unwritten" && awk -F '\t' -v crd="$1" '
		FILENAME == ARGV[1] { left[$1]; next }
		!($1 in left) {
			split($1, part, "/")
			printf "%s\t\t%s %s%s\t", $1, crd, (part[4] == "" ? "" : part[4] "/"), part[5]
			printf "{\"apiVersion\":\"%s/%s\",\"kind\":\"%s\",", part[1], part[2], part[3]
			printf "\"metadata\":{\"namespace\":\"%s\",\"name\":\"%s\"}}\n", part[4], part[5]
		}
	' "$work/left" "$work/unwritten" >"$work/todo" || return
	write merge '{}'
	unwritten "$work/found" >"$work/unwritten" || return
	[ -s "$work/unwritten" ] || return 0

	# An object that has been deleted meanwhile needs no write.
	kubectl get "$2" --all-namespaces -o go-template='{{range .items}}'"$key"'{{"\n"}}{{end}}' >"$work/there" 2>>"$errors" &&
		awk -F '\t' -v left="$work/left" '
			FILENAME == ARGV[1] { there[$1]; next }
			FILENAME == ARGV[2] { name[$1] = $3; next }
			$1 in there { failed = 1; if ($1 in name) print $1 "\t" name[$1] ": the write failed" >>left }
			END { exit failed }
		' "$work/there" "$work/todo" "$work/unwritten"
}

# finish NOTE names what was left, and exits.
finish() {
	if [ -s "$work/left" ]; then
		say "These were left as they are:"
		awk -F '\t' '!said[$2]++ { print "  " $2 }' "$work/left"
		[ ! -s "$errors" ] || say "What kubectl said is in $errors."
		say "Make the plan again with --live, and run its script."
		exit 1
	fi
	say "Done. $1"
	exit 0
}
