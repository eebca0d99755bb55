package demo

import (
	"context"
	_ "embed"
	"strings"

	"k8s.io/client-go/rest"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff/readiness"
)

// nextOperator drops a field of the topics, and their old versions.
//
//go:embed next-operator.yaml
var nextOperator string

// Prediction is what the operator's next release would break, and the way there.
type Prediction struct {
	Report app.Report
	Plan   app.Plan
}

// Predict judges the operator's next release on a live cluster. The capture and the replay share it, so that both ask the same.
func Predict(ctx context.Context, history app.History, config *rest.Config) (prediction Prediction, err error) {
	client, err := connect(config, history)
	if err != nil {
		return prediction, err
	}
	question := func() app.Question {
		return app.Question{
			CRDs: []string{"-"}, Stdin: strings.NewReader(nextOperator), Skip: unscanned, Policy: readiness.Policy{OwnerLabel: "team"},
		}
	}
	prediction.Report, err = history.Report(ctx, question(), app.Sources{Live: client})
	if err != nil {
		return prediction, err
	}
	prediction.Plan, err = history.Plan(ctx, question(), app.Sources{Live: client})
	return prediction, err
}
