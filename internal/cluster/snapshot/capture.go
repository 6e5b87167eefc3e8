package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/cluster/live"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// Options say what to capture.
type Options struct {
	// Namespace is where a kind is captured that may not be listed across the cluster.
	Namespace string
	// OnlyNamespace leaves out what other namespaces hold, except what takes room or serves a webhook.
	OnlyNamespace bool
	// Include names further kinds or resources, as kubectl would, or "*" for all.
	Include []string
	// Needs is what profiles and the configuration read.
	Needs Needs
	// PolicyNeeds says what Kyverno's policies read. It may be nil.
	PolicyNeeds func(*cluster.Cluster) PolicyNeeds
	// Seen are objects that were watched earlier. Those that the cluster no longer has are saved too.
	Seen []kube.Object
}

// Capture reads and redacts what check, why and audit need of a live cluster.
func Capture(ctx context.Context, client *live.Client, options Options) (*Snapshot, error) {
	redactor := redact.New()
	snapshot := &Snapshot{Header: Header{
		APIVersion: apiVersion, Kind: headerKind, Time: time.Now().UTC().Truncate(time.Second),
		ServerVersion: client.GitVersion, Salt: redactor.Salt, Undiscovered: client.Undiscovered,
	}}
	snapshot.Header.Metadata.Name = client.Name
	for _, api := range client.APIs {
		snapshot.Header.APIs = append(snapshot.Header.APIs, API{api.GroupVersion().String(), api.Kind, api.Resource, api.Namespaced})
	}
	wanted, err := whatIsWanted(ctx, client, options)
	if err != nil {
		return nil, err
	}
	apis := client.Listable()
	snapshot.Header.Kinds = make([]Record, len(apis))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cluster.Concurrency)
	for i, api := range apis {
		record := &snapshot.Header.Kinds[i]
		*record = Record{Group: api.Group, Kind: api.Kind, Resource: api.Resource, State: Skipped}
		kind := &kindCapture{
			client: client, options: options, wanted: wanted, redactor: redactor, api: api, record: record, spool: &spool{},
		}
		snapshot.spools = append(snapshot.spools, kind.spool)
		if isNeeded := wanted.kind(api); isNeeded || cluster.IsWanted(api.GroupKind()) {
			group.Go(func() error {
				err := errors.Join(kind.run(ctx), kind.spool.finish())
				if !isNeeded && record.State == Forbidden && len(record.Namespaces) == 0 {
					record.State = Skipped
				}
				return err
			})
		}
	}
	return snapshot, group.Wait()
}

// kindCapture fills the record and the spool of one kind.
type kindCapture struct {
	client   *live.Client
	options  Options
	wanted   *wanted
	redactor *redact.Redactor
	api      kube.API
	record   *Record
	spool    *spool
	// vanished holds the objects of Options.Seen that have not been listed.
	vanished map[[2]string]kube.Object
}

func (k *kindCapture) run(ctx context.Context) (err error) {
	whole := cluster.Query{Kind: k.api.GroupKind()}
	if !k.options.OnlyNamespace || !k.api.Namespaced || k.wanted.acrossNamespaces(k.api) {
		if k.record.State, err = k.list(ctx, whole); err != nil || k.record.State != Forbidden {
			return err
		}
	}
	fallback := whole
	switch {
	case k.options.Namespace == "":
		return nil
	case k.api.Namespaced:
		fallback.Namespace = k.options.Namespace
	case fallback.Kind == namespaceKind:
		fallback.Name = k.options.Namespace
	default:
		return nil
	}
	state, err := k.list(ctx, fallback)
	if state == Captured {
		k.record.Namespaces = []string{k.options.Namespace}
	} else {
		k.record.State = state
	}
	return err
}

func (k *kindCapture) list(ctx context.Context, query cluster.Query) (State, error) {
	seen := slices.DeleteFunc(slices.Clone(k.options.Seen), func(object kube.Object) bool {
		return kube.KindOf(object) != query.Kind || query.Namespace != "" && object.GetNamespace() != query.Namespace
	})
	k.vanished = map[[2]string]kube.Object{}
	for _, object := range seen {
		k.vanished[[2]string{object.GetNamespace(), object.GetName()}] = object
	}
	err := k.client.Each(ctx, query, func(item live.Item) error {
		object, err := item.Stored()
		if err != nil {
			return err
		}
		wasSeen := k.vanished[[2]string{object.Namespace, object.Name}] != nil
		if wasSeen && gjson.GetBytes(object.JSON, "metadata.deletionTimestamp").Exists() {
			return nil // It is saved as it was before its removal began.
		}
		return k.add(object)
	})
	if unread := (*cluster.UnreadError)(nil); errors.As(err, &unread) {
		// A list that failed half way is no list.
		*k.spool, k.record.Count = spool{}, 0
		if unread.Cause == cluster.Forbidden {
			return Forbidden, nil
		}
		return Failed, nil
	}
	for _, object := range seen {
		if latest := k.vanished[[2]string{object.GetNamespace(), object.GetName()}]; latest != nil && err == nil {
			err = k.addSeen(latest)
		}
	}
	return Captured, err
}

func (k *kindCapture) addSeen(seen kube.Object) error {
	content, err := kube.ToUnstructured(seen)
	if err != nil {
		return err
	}
	if content.GetKind() == "" {
		content.SetGroupVersionKind(k.api.GroupVersionKind)
	}
	object, err := manifest.FromContent(content.Object, manifest.Source{File: "the cluster"})
	if err != nil {
		return err
	}
	return k.add(object)
}

// add is the only way into a snapshot, and redacts.
func (k *kindCapture) add(object *manifest.Object) error {
	delete(k.vanished, [2]string{object.Namespace, object.Name})
	content, err := object.Unstructured()
	if err != nil {
		return err
	}
	summary := ""
	if helmstore.IsRecord(content) {
		summary = k.releaseSummary(object)
	}
	excerpts := k.wanted.excerpts(content)
	k.redactor.Object(content.Object, k.wanted.keep(content))
	annotate(content, excerpts)
	if err := k.wanted.markEarlierRevision(content); err != nil {
		return err
	}
	if err := k.keepApplied(object, content); err != nil {
		return err
	}
	if summary != "" {
		content.SetAnnotations(map[string]string{helmstore.SummaryAnnotation: summary})
	}
	k.record.Count++
	return k.spool.add(content.Object)
}

// releaseSummary is "" for a record that cannot be read, which is then as unreadable in the snapshot.
func (k *kindCapture) releaseSummary(record *manifest.Object) string {
	decoded, err := cluster.Decode(record)
	if err != nil {
		return ""
	}
	release, err := helmstore.Of(decoded)
	if err != nil {
		return ""
	}
	release.Description = redact.Message(release.Description)
	k.outlineManifest(release)
	summary, _ := json.Marshal(release)
	return string(summary)
}
