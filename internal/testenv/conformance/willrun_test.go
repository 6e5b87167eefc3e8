package conformance_test

import (
	"bytes"
	"context"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/live"
	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
)

// view is the live cluster as willrun reads it, less the other scenarios. Each kind is listed once for the whole batch.
type view struct {
	client   *live.Client
	source   *live.Source
	scenario string
}

func (b *batch) newView(ctx context.Context) (view, error) {
	client, err := live.Connect(ctx, "conformance", b.plane.Config)
	if err != nil {
		return view{}, err
	}
	return view{client: client, source: client.Source(ctx)}, nil
}

// clusterOf has no dry run, so that the prediction is the simulator's alone.
func (v view) clusterOf(r *run) *cluster.Cluster {
	v.scenario = r.Name
	return cluster.FromSource(r.Name, v.client.Version, v.client.APIs, v)
}

var scenarioName = regexp.MustCompile(`^s\d+`)

func (v view) Fetch(query cluster.Query) (objects []kube.Object, err error) {
	selector, err := labels.Parse(query.Labels)
	if err != nil {
		return nil, err
	}
	all, err := v.source.Fetch(cluster.Query{Kind: query.Kind})
	for _, object := range all {
		owner := scenarioName.FindString(object.GetNamespace())
		if object.GetNamespace() == "" {
			owner = scenarioName.FindString(object.GetName())
		}
		if (owner == "" || owner == v.scenario) && (query.Namespace == "" || query.Namespace == object.GetNamespace()) &&
			(query.Name == "" || query.Name == object.GetName()) && selector.Matches(labels.Set(object.GetLabels())) {
			objects = append(objects, object)
		}
	}
	return objects, err
}

func stream(objects []*unstructured.Unstructured) *bytes.Buffer {
	var text bytes.Buffer
	for _, object := range objects {
		data, _ := object.MarshalJSON() // It was read from JSON.
		text.WriteString("---\n")
		text.Write(data)
	}
	return &text
}

var builtIn = &engine.Engine{Profiles: profile.BuiltIn()}

// check is `willrun check - --server-side --force-conflicts --field-manager installer`.
func check(ctx context.Context, c *cluster.Cluster, input []*unstructured.Unstructured) (*finding.Cluster, error) {
	request := engine.Request{Inputs: []string{"-"}, Options: render.Options{Stdin: stream(input), Offline: true}}
	request.Options.Applying = install.Flags{ServerSide: "true", ForceConflicts: true, FieldManager: "installer"}
	checked, err := builtIn.Check(ctx, &target.Target{Cluster: c}, request)
	if err != nil {
		return nil, err
	}
	return checked.Result, nil
}

// why is `willrun why --no-next-restart -n NAMESPACE KIND/NAME...`.
func why(ctx context.Context, c *cluster.Cluster, namespace string, arguments []string) (*finding.Cluster, error) {
	subjects, err := diagnose.ParseSubjects(arguments, namespace)
	if err != nil {
		return nil, err
	}
	result, err := diagnose.Why(ctx, &target.Target{Cluster: c}, subjects, diagnose.Options{Engine: builtIn, SkipNextRestart: true})
	if err != nil {
		return nil, err
	}
	result.Finish()
	return result, nil
}
