package readiness

import (
	"testing"
	"time"

	"recorder/snapshot"
)

const operator = "system:serviceaccount:shop:operator"

func TestMoving(t *testing.T) {
	const hour, list = time.Hour, snapshot.List
	month := func(setup func(*world)) func(*world) {
		return func(w *world) {
			w.logged()
			setup(w)
		}
	}
	// changeOver has one client call the old version at a pace until an age, and another the new one from then on.
	changeOver := func(before, after string, gap, at time.Duration) func(*world) {
		return month(func(w *world) {
			w.every(gap, before, list, oldJobs, 29*day, at)
			w.every(hour, after, list, newJobs, at-time.Minute, 0)
		})
	}
	once := func(before, after string) func(*world) {
		return month(func(w *world) {
			w.call(before, list, oldJobs, 2*day)
			w.call(after, list, newJobs, day)
		})
	}
	canary := func(outcome snapshot.Outcomes) func(*world) {
		return month(func(w *world) {
			w.every(hour, "ci app/1", list, oldJobs, 29*day, day)
			w.answered(outcome, "ci app/2", list, newJobs, hour)
		})
	}
	listAmongGets := func(last time.Duration) func(*world) {
		return month(func(w *world) {
			w.every(hour, "ci app/1", snapshot.Get, oldJobs, 29*day, day)
			w.every(hour, "ci app/1", snapshot.Get, newJobs, day-time.Minute, 0)
			w.every(7*day, "ci app/1", list, oldJobs, 29*day, last)
		})
	}
	const blocks, hasMoved = "blocker client-calls app", "info client-calls app"
	play(t, []scene{
		{"overdue, with a success at the successor", changeOver("ci app/1", "ci app/2", hour, 14*day), hasMoved, says("has moved")},
		{"a controller that was fixed an hour ago", changeOver("ci app/1", "ci app/2", 5*time.Minute, hour), hasMoved, nil},
		{"an agent that never changes", changeOver("ci manager/0", "ci manager/0", hour, day), "info client-calls manager", nil},
		{"a script that was fixed", changeOver("ci kubectl/1", "ci kubectl/1", hour, day), "info client-calls kubectl", nil},
		{"a weekly job between its turns", changeOver("ci app/1", "ci app/2", 7*day, 6*day), blocks, says("clears after 15d")},
		{"a canary", changeOver("ci app/1", "ci app/2", 5*time.Minute, 3*time.Minute), blocks, nil},
		{"another user's success", changeOver("ci app/1", "qa app/2", hour, 14*day), blocks, nil},
		{"another program's success", changeOver("ci app/1", "ci other/2", hour, 14*day), blocks, nil},
		{"one success is enough", canary(snapshot.Answered), hasMoved, nil},
		{"a 404 is none", canary(snapshot.NotFound), blocks, nil},
		{"nor is a 500", canary(snapshot.Failed), blocks, nil},
		{"nor one from before the last call", month(func(w *world) {
			w.every(hour, "ci app/1", list, oldJobs, 29*day, day)
			w.call("ci app/2", list, newJobs, 2*day)
		}), blocks, nil},
		{"a silence that no log covers", func(w *world) {
			changeOver("ci app/1", "ci app/2", hour, 2*day)(w)
			w.Evidence.Tally.Coverage.Reads = snapshot.Periods{{From: ago(30 * day), To: ago(2 * day)}, {From: ago(hour), To: ago(0)}}
		}, blocks, nil},
		{"a weekly job beside a controller that moved", func(w *world) {
			changeOver("ci app/1", "ci app/2", hour, 3*day)(w)
			w.every(7*day, "ci app/0", list, oldJobs, 29*day, 6*day)
		}, blocks, nil},
		{"one with the very same agent, in a workload of its own", func(w *world) {
			changeOver("ci app/1 in Deployment shop", "ci app/1 in Deployment shop", hour, 3*day)(w)
			w.every(7*day, "ci app/1 in CronJob report", list, oldJobs, 29*day, 6*day)
		}, blocks, says("from app/1 in CronJob report")},
		{"a workload that was renamed as it moved",
			changeOver("ci app/1 in Deployment old", "ci app/2 in Deployment new", hour, day), hasMoved, nil},
		{"a weekly list among gets that moved", listAmongGets(6 * day), blocks, says("clears after 35h")},
		{"a week after the last such list", listAmongGets(9 * day), hasMoved, nil},
		{"a watch stands for a list", func(w *world) {
			listAmongGets(6 * day)(w)
			w.call("ci app/1", snapshot.Watch, newJobs, hour)
		}, hasMoved, nil},
		{"a daily job that is rebuilt for each run", month(func(w *world) {
			for _, run := range []time.Duration{3 * day, 2 * day, day} {
				w.call("ci app/"+run.String(), list, oldJobs, run)
			}
			w.call("ci app/9", list, newJobs, hour)
		}), blocks, nil},

		{"with one call, a later build only warns", once("ci app/1", "ci app/2"), "warning client-calls app", says("Probably moved")},
		{"the same build does not", once("ci app/1", "ci app/1"), blocks, nil},
		{"nor another workload's build", once("ci app/1 in CronJob report", "ci app/2 in Deployment shop"), blocks, nil},
		{"nor a newer kubectl", once("ci kubectl/1", "ci kubectl/2"), "blocker client-calls kubectl", says("script or manifest")},
		{"nor a newer library", once("ci OpenAPI-Generator/28", "ci OpenAPI-Generator/29"), "blocker client-calls OpenAPI-Generator", nil},
		{"it blocks again if the old build calls", func(w *world) {
			once("ci app/1", "ci app/2")(w)
			w.call("ci app/1", list, "v1 pods", hour)
		}, blocks, nil},
		{"or if it ran beside the build that was replaced", func(w *world) {
			changeOver("ci app/1", "ci app/2", hour, 3*day)(w)
			w.call("ci app/0", list, oldJobs, 6*day)
		}, blocks, nil},
		{"even if that build's writes are settled", month(func(w *world) {
			w.object(newJobs, "a", wrote("app", "batch/v1", hour))
			w.every(hour, "ci app/1", snapshot.Patch, oldJobs, 29*day, 3*day, "a")
			w.every(hour, "ci app/2", snapshot.Patch, newJobs, 3*day-time.Minute, 0, "a")
			w.call("ci app/0", snapshot.Get, oldJobs, 6*day)
		}), blocks, nil},
		{"a script's writes do not move with another's reads", month(func(w *world) {
			w.every(hour, "ci kubectl/1", snapshot.Patch, oldJobs, 9*day, day, "gone")
			w.call("ci kubectl/1", list, newJobs, hour)
		}), "blocker client-calls kubectl", nil},
		{"a controller that ran for hours and changed over only warns", month(func(w *world) {
			w.every(time.Minute, "ci manager/0", list, oldJobs, 6*hour, 3*hour)
			w.every(hour, "ci manager/0", list, newJobs, 2*hour, 0)
		}), "warning client-calls manager", nil},
		{"one long run of a job, beside a controller that was always there, blocks", month(func(w *world) {
			w.every(time.Minute, "ci manager/0", list, oldJobs, 6*day+3*hour, 6*day)
			w.every(hour, "ci manager/0", list, newJobs, 20*day, 0)
		}), "blocker client-calls manager", nil},
	})
}

// readsAll lists most resources at the version offered first.
func (w *world) readsAll(client string, age time.Duration) {
	for id := range w.Now.Resources {
		if id.Group != "" {
			w.call(client, snapshot.List, id.At(w.Now.OfferedFirst(id)).String(), age)
		}
	}
}

func TestFollowing(t *testing.T) {
	const hour, list = time.Hour, snapshot.List
	// The CRD had only its old version until ten days ago, and the target switches that off.
	grown := func(setup func(*world)) func(*world) {
		return func(w *world) {
			w.Now.Install(widgets("v1beta1*"))
			w.readsAll("ci backup/1", 12*day)
			w.changed(10*day, widgets("v1*", "v1beta1"))
			w.Target = Target{CRDs: []*snapshot.Resource{widgets("v1*", "v1beta1-")}}
			setup(w)
		}
	}
	// everyVersion stays on 1.24, and looks only at the widgets.
	everyVersion := func(client, but string) func(*world) {
		return func(w *world) {
			for id, resource := range w.Now.Resources {
				for _, version := range resource.Served() {
					if on := id.At(version).String(); on != but {
						w.call(client, list, on, hour)
					}
				}
			}
			w.Target = Target{CRDs: []*snapshot.Resource{widgets("v1*", "v1beta1-")}}
		}
	}
	const backup = "info client-calls backup"
	play(t, []scene{
		{"reading most resources as offered is exempt", func(w *world) { w.readsAll("ci backup/1", hour) }, backup, nil},
		{"under a stock name it only warns", func(w *world) { w.readsAll("ci manager/1", hour) }, "warning client-calls manager", nil},
		{"a follower's read at another version blocks", func(w *world) {
			w.readsAll("ci backup/1", hour)
			w.call("ci backup/1", list, oldJobs, hour)
		}, "blocker client-calls backup, " + backup, nil},
		{"and so does another build's read", func(w *world) {
			w.readsAll("ci backup/2", hour)
			w.call("ci backup/1", list, policies, hour)
		}, "blocker client-calls backup", says("!backup/2")},
		{"a follower's write blocks", func(w *world) {
			w.readsAll("ci gitops/1", hour)
			w.call("ci gitops/1", snapshot.Patch, policies, hour, "gone")
		}, "blocker client-calls gitops", nil},
		{"so does its read on a day when it read little else", func(w *world) {
			w.readsAll("ci backup/1", 20*day)
			w.call("ci backup/1", list, policies, hour)
		}, "blocker client-calls backup", nil},
		{"or hours after its sweep", func(w *world) {
			w.readsAll("ci backup/1", 4*hour)
			w.call("ci backup/1", list, policies, hour)
		}, "blocker client-calls backup", nil},
		{"a sweep that takes all day is one", func(w *world) {
			resources := w.Now.Sorted()
			for i, resource := range resources {
				on := resource.At(w.Now.OfferedFirst(resource.ResourceID)).String()
				w.call("ci backup/1", list, on, 12*hour-23*hour*time.Duration(i)/time.Duration(len(resources))+day)
			}
		}, backup + ", " + backup, nil},
		{"kubectl's read at the version offered first warns", func(w *world) {
			w.call("ann kubectl/1", list, policies, day)
		}, "warning client-calls kubectl", says("Probably follows")},
		{"curl's blocks, since it asks nobody", func(w *world) { w.call("ann curl/8", list, policies, day) },
			"blocker client-calls curl", nil},
	})
	for _, test := range []struct {
		name, client string
		setup        func(*world)
		want         Severity
	}{
		{"a read at what was then offered first", "backup", grown(func(*world) {}), Info},
		{"one after a better version came", "backup", grown(func(w *world) {
			w.readsAll("ci backup/1", day)
			w.call("ci backup/1", list, oldWidgets, day)
		}), Blocker},
		{"kubectl's read at what was then offered first", "kubectl", grown(func(w *world) {
			w.call("ci kubectl/1", list, oldWidgets, 11*day)
		}), Warning},
		{"its pinned read, beside a dump of everything", "kubectl", grown(func(w *world) {
			w.call("ci kubectl/1", list, oldWidgets, 10*day-time.Second)
			w.readsAll("ci kubectl/1", 10*day-time.Minute)
		}), Blocker},
		{"its read after the log shows the better version, though nobody had looked", "kubectl", grown(func(w *world) {
			w.call("qa app/1", list, newWidgets, 12*day)
			w.call("ci kubectl/1", list, oldWidgets, 11*day)
		}), Blocker},
		{"reading every version", "engine", everyVersion("ci engine/1", ""), Info},
		{"reading all but one", "engine", everyVersion("ci engine/1", oldJobs), Blocker},
		{"a script that reads every version", "kubectl", everyVersion("ci kubectl/1", ""), Blocker},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newWorld()
			test.setup(w)
			var got Severity
			for _, f := range w.assess(t).Findings {
				if f.name == test.client && f.Resource == "widgets" {
					got = f.Severity
				}
			}
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestOwnCalls(t *testing.T) {
	const definitions = "apiextensions.k8s.io/v1 customresourcedefinitions"
	reads := func(agent string, apis ...string) func(*world) {
		return func(w *world) {
			for _, on := range apis {
				w.call("ci "+agent, snapshot.List, on, day)
			}
		}
	}
	const namesake, blocks = "recorder/v0.0.0 (linux/amd64) kubernetes/$Format", "blocker client-calls recorder"
	play(t, []scene{
		{"its own agent is no finding", reads(snapshot.OwnUserAgent("1.0"), oldJobs), "", nil},
		{"nor is the first release's scan", reads("recorder/0.1.0", oldJobs, definitions), "", nil},
		{"a namesake with an agent of that form is", reads("recorder/0.1.0", oldJobs), blocks, nil},
		{"so is one that client-go names", reads(namesake, oldJobs, definitions), blocks, nil},
		{"and one that writes", func(w *world) {
			reads("recorder/0.1.0", oldJobs, definitions)(w)
			w.call("ci recorder/0.1.0", snapshot.Create, "v1 events", day)
		}, blocks, nil},
		{"even under recorder's own user", func(w *world) {
			reads(snapshot.OwnUserAgent("1.0"), oldJobs)(w)
			reads(namesake, oldJobs)(w)
		}, blocks, says("!api-history")},
	})
}

func TestControlPlane(t *testing.T) {
	const list, proxy = snapshot.List, "system:serviceaccount:kube-system:kube-proxy "
	calls := func(client string) func(*world) { return func(w *world) { w.call(client, list, oldJobs, day) } }
	labelled := func(manager string, setup func(*world)) func(*world) {
		return func(w *world) {
			w.object(oldJobs, "a", wrote(manager, "batch/v1beta1", 90*day)).Labels = "addonmanager.kubernetes.io/mode=Reconcile"
			setup(w)
		}
	}
	newCRDs := func(client string) func(*world) {
		return func(w *world) {
			w.installs("v1*", "v1beta1-")
			w.call(client, list, oldWidgets, day)
		}
	}
	play(t, []scene{
		{"a system identity with a component's agent", calls(proxy + "kube-proxy/v1.24.3 (linux/amd64)"),
			"info client-calls kube-proxy", nil},
		{"kube-system alone", calls("system:serviceaccount:kube-system:dns dns/1"), "blocker client-calls dns", nil},
		{"a component's agent alone", calls(operator + " kube-scheduler/v1.24.3"), "blocker client-calls kube-scheduler", nil},
		{"EKS", calls("eks:addon-manager kubectl/v1.20.0"), "info client-calls kubectl", nil},
		{"GKE", calls("system:l7-lb-controller glbc/v0.0.0"), "info client-calls glbc", nil},
		{"a name that only starts like GKE's", calls("system:cluster-autoscaler-2 scaler/1"), "blocker client-calls scaler", nil},
		{"k3s", calls("system:k3s-supervisor deploy@node/v1.24.3+k3s1 (linux/amd64)"), "info client-calls deploy@node", nil},
		{"RKE2", calls("rke2-cloud-controller-manager rke2-cloud-provider/v0.0.0"), "info client-calls rke2-cloud-provider", nil},
		{"an old k3s agent", calls("system:k3s-controller k3s/v1.22.3+k3s1 (linux/amd64)"), "blocker client-calls k3s", nil},
		{"a component that lags", calls(proxy + "kube-proxy/v1.20.15 (linux/amd64)"), "blocker client-calls kube-proxy",
			says("older than the API server")},
		{"one old node among new ones", func(w *world) {
			w.every(time.Hour, "system:node:* kubelet/v1.24.3", list, oldJobs, 9*day, 0)
			w.call("system:node:* kubelet/v1.22.0", list, oldJobs, day)
		}, "blocker client-calls kubelet", says("v1.22.0", "!v1.24.3")},
		{"a build that the last upgrade replaced", func(w *world) {
			w.call(proxy+"kube-proxy/v1.23.0", list, oldJobs, 9*day)
			w.call(proxy+"kube-proxy/v1.24.3", list, oldJobs, day)
		}, "info client-calls kube-proxy", nil},
		{"a build as old as the server of its day", func(w *world) {
			w.call(proxy+"kube-proxy/v1.23.0", list, oldJobs, 9*day)
			w.changed(2*day, widgets("v1*"))
			w.Evidence.Surfaces[0].Release.Minor = 23
		}, "info client-calls kube-proxy", nil},
		{"the garbage collector on a new CRD", newCRDs("system:kube-controller-manager kube-controller-manager/v1.24.3"),
			"info client-calls kube-controller-manager", nil},
		{"a provider's controller, which new CRDs do not upgrade", newCRDs("system:l7-lb-controller glbc/1"),
			"blocker client-calls glbc", nil},

		{"an add-on label alone", labelled("kubectl-client-side-apply", func(*world) {}), "blocker object-written a", nil},
		{"with the provider's manager", labelled("eks", func(*world) {}), "info object-written a", nil},
		{"with the provider's applies in the log", labelled("kubectl-client-side-apply", func(w *world) {
			w.call("system:addon-manager kubectl/1", snapshot.Get, oldJobs, day, "a")
		}), "info client-calls kubectl, info object-written a", nil},
		{"but not if someone else writes it too", labelled("kubectl-client-side-apply", func(w *world) {
			w.call("system:addon-manager kubectl/1", snapshot.Get, oldJobs, day, "a")
			w.call("ann kubectl/1", snapshot.Patch, oldJobs, day, "a")
		}), "blocker object-written a, info client-calls kubectl", nil},
	})
}

func (w *world) chartWithOperator(versions ...string) {
	w.installs(versions...)
	w.Target.Chart = []snapshot.Manifest{manifest("v1", "ServiceAccount", "operator")}
	w.Target.Chart[0].Namespace = "shop"
}

func TestChartsOperator(t *testing.T) {
	const list, patch, other = snapshot.List, snapshot.Patch, "system:serviceaccount:other:operator"
	written := func(manager string, setup func(*world)) func(*world) {
		return func(w *world) {
			w.chartWithOperator("v1*", "v1beta1-")
			w.object(oldWidgets, "a", wrote(manager, "example.com/v1beta1", day))
			setup(w)
		}
	}
	// unplaced has the chart's account name no namespace, and that in shop call the old version.
	unplaced := func(setup func(*world)) func(*world) {
		return func(w *world) {
			w.chartWithOperator("v1*", "v1beta1-")
			w.Target.Chart[0].Namespace = ""
			w.call(operator+" manager/1", list, oldWidgets, day)
			setup(w)
		}
	}
	const exempt, blocks = "info client-calls manager", "blocker client-calls manager"
	play(t, []scene{
		{"its calls and writes are exempt", written("manager", func(w *world) {
			w.call(operator+" manager/1", patch, oldWidgets, day, "a")
		}), exempt + ", info object-written a", nil},
		{"with no log its account names its manager", written("operator", func(*world) {}), "info object-written a", nil},
		{"unless that is a stock name", written("manager", func(w *world) { w.Target.Chart[0].Name = "manager" }),
			"blocker object-written a", nil},
		{"another operator's write under the same agent is not", written("manager", func(w *world) {
			w.call(operator+" manager/1", list, oldWidgets, day)
			w.call(other+" manager/1", patch, oldWidgets, day, "a")
		}), "blocker object-written a, " + exempt, says("other:operator")},
		{"a write that the log lacks is its own if nobody shares the name", written("manager", func(w *world) {
			w.logged()
			w.call(operator+" manager/1", list, oldWidgets, day)
		}), exempt + ", info object-written a", nil},
		{"which a short log cannot show", written("manager", func(w *world) {
			w.call(operator+" manager/1", list, oldWidgets, day)
		}), "blocker object-written a, " + exempt, nil},

		{"an account with no namespace is the only one of its name", unplaced(func(*world) {}), exempt, nil},
		{"and neither of two", unplaced(func(w *world) { w.call(other+" manager/1", list, newWidgets, day) }), blocks,
			says("name its namespace")},
		{"unless the chart's release tells", unplaced(func(w *world) {
			w.call(other+" manager/1", list, newWidgets, day)
			w.release(manifest("v1", "ServiceAccount", "operator"))
		}), exempt, nil},
		{"which may be elsewhere", unplaced(func(w *world) {
			w.release(manifest("v1", "ServiceAccount", "operator"))
			w.Evidence.Scan.Releases[0].Namespace = "other"
		}), blocks, nil},
	})
}
