package live

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/applied"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// Item is a stored object, converted no further than its reader needs. Use one of its methods, once.
type Item struct {
	api kube.API
	// typed is set if it came as protobuf, and text if as JSON.
	typed kube.Object
	text  []byte
}

func decodeItem(api kube.API, body []byte) (Item, error) {
	if !bytes.HasPrefix(body, protobufMagic) {
		if !gjson.ValidBytes(body) || !gjson.GetBytes(body, "metadata").IsObject() {
			return Item{}, errors.New("the answer is not a Kubernetes object")
		}
		return Item{api: api, text: body}, nil
	}
	object, err := runtime.Decode(protobufCodec, body)
	if err != nil {
		return Item{}, err
	}
	return typedItem(api, object)
}

func typedItem(api kube.API, object runtime.Object) (Item, error) {
	typed, hasMetadata := object.(kube.Object)
	if !hasMetadata {
		return Item{}, fmt.Errorf("the answer is no %s", api.Kind)
	}
	typed.GetObjectKind().SetGroupVersionKind(api.GroupVersionKind)
	return Item{api: api, typed: typed}, nil
}

func (i Item) key() string {
	if i.typed != nil {
		return i.typed.GetNamespace() + "/" + i.typed.GetName()
	}
	metadata := gjson.GetBytes(i.text, "metadata")
	return metadata.Get("namespace").Str + "/" + metadata.Get("name").Str
}

// Stored returns the object as the API server serves it, with no further defaults.
func (i Item) Stored() (object *manifest.Object, err error) {
	text := i.text
	if i.typed != nil {
		if text, err = json.Marshal(i.typed); err != nil {
			return nil, err
		}
	} else if start := bytes.IndexByte(text, '{'); start >= 0 && !gjson.GetBytes(text, "kind").Exists() {
		// The items of a built-in list leave their type to the list.
		text = append(fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,`, i.api.GroupVersion(), i.api.Kind), text[start+1:]...)
	}
	return manifest.Document{JSON: text, Source: manifest.Source{File: "the cluster"}}.Object()
}

// Held returns the object in the form in which a cluster.Cluster holds it.
func (i Item) Held() (kube.Object, error) {
	if i.typed == nil {
		stored, err := i.Stored()
		if err != nil {
			return nil, err
		}
		return cluster.Decode(stored)
	}
	applied.Trim(i.typed)
	kube.Scheme.Default(i.typed)
	return kube.ToPreferred(i.typed)
}
