package main

import "recorder/cmd/recorder/internal/demo"

// scene is what happens in one round, in the order of its fields.
type scene struct {
	// upgrade is a release of Kubernetes, and operator one of the queue operator.
	upgrade, operator string
	// charts are installed as Helm releases, in the namespace mall.
	charts []string
	// objects is a file that the release pipeline applies.
	objects  string
	calls    []calls
	snapshot bool
	label    string
	// predict follows the snapshot with a look at the operator's next release.
	predict bool
}

// calls is a program that reads one path several times, as the service account of its name.
type calls struct {
	namespace, program, build, path string
	times                           int
}

// story has a client that migrates in time, one that does not, one that the next
// upgrade will break, and one that trails its operator by a version.
func story() []scene {
	scenes := make([]scene, 14)
	scenes[0] = scene{operator: "0.8", charts: []string{"catalog", "search"}, snapshot: true}
	scenes[3] = scene{operator: "0.9", snapshot: true, label: "operator-0.9"}
	scenes[8] = scene{snapshot: true, label: demo.BeforeUpgrade}
	scenes[9] = scene{upgrade: "1.25", snapshot: true}
	scenes[11] = scene{operator: "1.0", snapshot: true, label: "operator-1.0"}
	scenes[12] = scene{objects: "topics.yaml"}
	scenes[13] = scene{snapshot: true, predict: true}

	for _, client := range []struct {
		namespace, program, build, path string
		perRound                        [14]int
	}{
		{"etl", "export-scheduler", "1.4.2", "/apis/batch/v1beta1/namespaces/etl/cronjobs", [14]int{24, 27, 26, 28, 18}},
		{"etl", "export-scheduler", "2.0.0", "/apis/batch/v1/namespaces/etl/cronjobs", [14]int{4: 7, 15, 20, 24, 22, 25, 23, 24, 26, 23}},
		{
			"infra", "node-drainer", "0.6.1", "/apis/policy/v1beta1/poddisruptionbudgets",
			[14]int{8, 6, 9, 7, 8, 6, 7, 9, 8, 19, 24, 22, 25, 23},
		},
		{
			"mall", "capacity-planner", "3.1.0", "/apis/autoscaling/v2beta2/namespaces/mall/horizontalpodautoscalers",
			[14]int{12, 14, 13, 15, 12, 7, 6, 13, 14, 12, 15, 13, 7, 8},
		},
		{"etl", "topic-mirror", "0.3.0", "/apis/queues.example.com/v1alpha1/namespaces/etl/topics", [14]int{10, 12, 11, 10, 12, 5}},
		{
			"etl", "topic-mirror", "0.4.0", "/apis/queues.example.com/v1beta1/namespaces/etl/topics",
			[14]int{5: 6, 11, 12, 10, 11, 13, 12, 10, 11},
		},
	} {
		for i, times := range client.perRound {
			scenes[i].calls = append(scenes[i].calls, calls{client.namespace, client.program, client.build, client.path, times})
		}
	}
	return scenes
}
