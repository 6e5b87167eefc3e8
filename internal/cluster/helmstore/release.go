// Package helmstore reads the records that Helm keeps of its releases, in Secrets or ConfigMaps.
package helmstore

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/credential"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// SummaryAnnotation holds a Release as JSON, on a record whose data a snapshot has redacted.
const SummaryAnnotation = "snapshot.willrun/release"

// Release is one revision of a Helm release. Its JSON is part of the snapshot format, and holds no values.
type Release struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Revision  int    `json:"revision"`
	// Status is Helm's: deployed, failed, pending-install and so on.
	Status       string   `json:"status"`
	Description  string   `json:"description,omitempty"`
	Chart        string   `json:"chart,omitempty"`
	ChartVersion string   `json:"chartVersion,omitempty"`
	AppVersion   string   `json:"appVersion,omitempty"`
	Objects      []Object `json:"objects"`
	Hooks        []Hook   `json:"hooks,omitempty"`
	// ApplyMethod says how the revision was applied. It is empty in an older snapshot.
	ApplyMethod string `json:"applyMethod,omitempty"`
	// HasValues means that the user gave values. Values holds them, except in a snapshot.
	HasValues bool           `json:"hasValues,omitempty"`
	Values    map[string]any `json:"-"`
	// Fingerprint is the chart's. It is nil in an older snapshot.
	Fingerprint *Fingerprint `json:"fingerprint,omitempty"`
	// Source is the chart without its subcharts, which Helm does not keep. A snapshot does not hold it.
	Source *chartv2.Chart `json:"-"`
}

// The values of ApplyMethod. Helm 3 records none, and applies client-side.
const (
	ServerSide = string(releasev1.ApplyMethodServerSideApply)
	ClientSide = string(releasev1.ApplyMethodClientSideApply)
)

// Object is an object of a release's manifest.
type Object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Namespace is as the manifest has it: "" means the release's, if the kind is namespaced.
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Content is its JSON. In its place a snapshot has Outline: the JSON without its values, or with their digests.
	Content string `json:"-"`
	Outline string `json:"outline,omitempty"`
}

// GVK returns the object's group, version and kind.
func (o Object) GVK() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(o.APIVersion, o.Kind)
}

// Hook is a hook of a release, and how its last run went.
type Hook struct {
	Object
	Events []string `json:"events"`
	// Phase is Running, Succeeded, Failed or Unknown, or "" if the hook has not run.
	Phase string `json:"phase,omitempty"`
}

// IsRecord reports whether an object is Helm's record of a release.
func IsRecord(object kube.Object) bool {
	labels := object.GetLabels()
	return slices.Contains(stores, kube.KindOf(object)) && labels["owner"] == "helm" && labels["name"] != "" && labels["version"] != ""
}

// Of reads the release in a record.
func Of(record kube.Object) (*Release, error) {
	release := &Release{}
	var err error
	if summary := record.GetAnnotations()[SummaryAnnotation]; summary != "" {
		err = json.Unmarshal([]byte(summary), release)
	} else if secret, isSecret := record.(*corev1.Secret); isSecret {
		release, err = decode(string(secret.Data["release"]))
	} else if configMap, isConfigMap := record.(*corev1.ConfigMap); isConfigMap {
		release, err = decode(configMap.Data["release"])
	}
	if err != nil {
		// The cause is left out, since it can quote the record.
		return nil, fmt.Errorf("%s %s/%s is no record of a Helm release that can be read",
			kube.KindOf(record).Kind, record.GetNamespace(), record.GetName())
	}
	release.Namespace = cmp.Or(release.Namespace, record.GetNamespace())
	return release, nil
}

// largestRecord is far above what fits in a Secret, and stops a record that unpacks without end.
const largestRecord = 128 << 20

// decode follows decodeRelease in Helm's pkg/storage/driver, which is not exported.
func decode(text string) (*Release, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, err
	}
	if unpacked, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		if data, err = io.ReadAll(io.LimitReader(unpacked, largestRecord)); err != nil {
			return nil, err
		}
	}
	var stored releasev1.Release
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, err
	}
	if stored.Info == nil {
		return nil, errors.New("it has no status")
	}
	return summarize(&stored)
}

func summarize(stored *releasev1.Release) (release *Release, err error) {
	release = &Release{
		Name: stored.Name, Namespace: stored.Namespace, Revision: stored.Version,
		Status: stored.Info.Status.String(), Description: credential.Hide(stored.Info.Description),
		HasValues: len(stored.Config) > 0, Values: stored.Config, Source: stored.Chart,
		ApplyMethod: cmp.Or(stored.ApplyMethod, ClientSide),
	}
	if stored.Chart != nil && stored.Chart.Metadata != nil {
		chart := stored.Chart.Metadata
		release.Chart, release.ChartVersion, release.AppVersion = chart.Name, chart.Version, chart.AppVersion
		release.Fingerprint = FingerprintOf(stored.Chart)
	}
	if release.Objects, err = objectsIn(stored.Manifest); err != nil {
		return nil, err
	}
	for _, stored := range slices.DeleteFunc(stored.Hooks, func(hook *releasev1.Hook) bool { return hook == nil }) {
		hook := Hook{Object: Object{Kind: stored.Kind, Name: stored.Name}, Phase: stored.LastRun.Phase.String()}
		if objects, err := objectsIn(stored.Manifest); err == nil && len(objects) > 0 {
			hook.Object = objects[0]
		}
		for _, event := range stored.Events {
			hook.Events = append(hook.Events, event.String())
		}
		release.Hooks = append(release.Hooks, hook)
	}
	return release, nil
}

func objectsIn(text string) ([]Object, error) {
	reader := manifest.Reader{Generated: true, Foreign: func(manifest.Document, *manifest.ForeignError) error { return nil }}
	parsed, err := reader.Parse("manifest", []byte(text))
	objects := []Object{}
	for _, object := range parsed {
		objects = append(objects, Object{
			APIVersion: object.GVK.GroupVersion().String(), Kind: object.GVK.Kind, Namespace: object.Namespace, Name: object.Name,
			Content: string(object.JSON),
		})
	}
	return objects, err
}
