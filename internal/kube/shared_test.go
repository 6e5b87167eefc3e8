package kube

import (
	"encoding/json"
	"math/rand"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/randfill"
)

var podV1 = corev1.SchemeGroupVersion.WithKind("Pod")

// filler draws from so few values that objects have parts in common, in surroundings that differ.
func filler(seed int64) *randfill.Filler {
	return randfill.New().RandSource(rand.NewSource(seed)).NilChance(0.5).NumElements(1, 2).Funcs(
		func(s *string, c randfill.Continue) { *s = []string{"", "", "a", "é\"<"}[c.Intn(4)] },
		func(n *int32, c randfill.Continue) { *n = c.Int31n(2) },
		func(n *int64, c randfill.Continue) { *n = c.Int63n(2) },
		func(p *corev1.Protocol, _ randfill.Continue) { *p = "" },
		func(n *corev1.ResourceName, c randfill.Continue) {
			*n = []corev1.ResourceName{"cpu", "memory"}[c.Intn(2)]
		},
		func(q *resource.Quantity, c randfill.Continue) {
			*q = resource.MustParse([]string{"1", "1500u"}[c.Intn(2)])
		},
		func(v *intstr.IntOrString, c randfill.Continue) { *v = intstr.FromInt32(c.Int31n(2)) },
		func(j *apiextensionsv1.JSON, _ randfill.Continue) { j.Raw = []byte(`[1]`) },
		func(s *jsonSchema, c randfill.Continue) { *s = randomSchema(c, 3) },
		func(f *metav1.FieldsV1, _ randfill.Continue) { _ = f.UnmarshalJSON([]byte(`{"k:{\"a\":\"]\\\"}":{}}`)) },
	)
}

func randomSchema(c randfill.Continue, depth int) (schema jsonSchema) {
	c.Fill(&schema.Description)
	c.Fill(&schema.Required)
	c.Fill(&schema.Default)
	c.Fill(&schema.XValidations)
	for range depth {
		switch below := randomSchema(c, depth-1); c.Intn(8) {
		case 0:
			schema.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &below}
		case 1:
			schema.Items = &apiextensionsv1.JSONSchemaPropsOrArray{JSONSchemas: []jsonSchema{below}}
		case 2:
			schema.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Schema: &below}
		case 3:
			schema.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: c.Bool()}
		case 4:
			schema.Not, schema.AnyOf = &below, []jsonSchema{below}
		default:
			schema.Properties = Merged(schema.Properties, map[string]jsonSchema{[]string{"a", "items", "$ref"}[c.Intn(3)]: below})
		}
	}
	return schema
}

func decodedInFull(t *testing.T, kind schema.GroupVersionKind, data []byte) Object {
	t.Helper()
	object, _, err := Decode(kind, data)
	if err != nil {
		t.Fatal(err)
	}
	object.SetManagedFields(nil)
	return object
}

func TestSharingDecoderAgreesWithDecode(t *testing.T) {
	for kind, goType := range sharingKinds {
		var decoder SharingDecoder
		var got, want []Object
		fill := filler(1)
		for i := range 300 {
			object := reflect.New(goType).Interface()
			fill.Fill(object)
			if pod, isPod := object.(*corev1.Pod); isPod {
				pod.Spec.Resources = nil
			}
			data, err := json.Marshal(object)
			if i%2 == 0 {
				data, err = json.MarshalIndent(object, "", " ")
			}
			if err != nil {
				t.Fatal(err)
			}
			got, want = append(got, decoder.Decode(kind, data)), append(want, decodedInFull(t, kind, data))
		}
		// Only now, since a later object's defaults must not show in an earlier one.
		for i := range want {
			if !reflect.DeepEqual(got[i], want[i]) {
				t.Fatalf("%s %d:\n%s", kind.Kind, i, cmp.Diff(want[i], got[i]))
			}
		}
	}
}

func TestSharingDecoderDeclinesWhatIsUnusual(t *testing.T) {
	var decoder SharingDecoder
	for text, understood := range map[string]bool{
		`{"spec":null,"status":{"conditions":[null],"podIPs":[],"phase":null}}`:          true,
		`{"metadata":{"resourceVersion":"1"},"spec":{"new":[1],"affinity":{"newer":1}}}`: true,
		`{"spec":{"affinity":{"newer":1}}}`:                                              false,
		`{"spec":{"NodeName":"a"}}`:                                                      false,
		`{"spec":{"node\u004eame":"a"}}`:                                                 false,
		`{"spec":{"nodeName":"a"},"spec":{"hostname":"b"}}`:                              false,
		`{"spec":{"nodeName":1}}`:                                                        false,
		`{"spec":{"containers":{}}}`:                                                     false,
		`{"spec":{"priority":1.5}}`:                                                      false,
		`{"spec":{"resources":{}}}`:                                                      false,
		`{"metadata":{"managedFields":[{"time":"noon"}]}}`:                               false,
	} {
		got := decoder.Decode(podV1, []byte(text))
		if (got != nil) != understood || understood && !reflect.DeepEqual(got, decodedInFull(t, podV1, []byte(text))) {
			t.Errorf("%s gave %v", text, got)
		}
	}
}

func TestReplicasShareTheirParts(t *testing.T) {
	var decoder SharingDecoder
	probeOf := func(mount string) *corev1.Probe {
		text := `{"spec":{"containers":[{"livenessProbe":{"exec":{}},"volumeMounts":[{"name":"` + mount + `"}]}]}}`
		return decoder.Decode(podV1, []byte(text)).(*corev1.Pod).Spec.Containers[0].LivenessProbe
	}
	if first, second := probeOf("token-a"), probeOf("token-b"); first == nil || first != second {
		t.Errorf("the probes are %p and %p", first, second)
	}
}

func FuzzSharingDecoder(f *testing.F) {
	f.Add([]byte(`{"metadata":{"name":"a","labels":{"a":"b"}},"spec":{"hostNetwork":true,"containers":[{"ports":[{"containerPort":1}]}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if !json.Valid(data) || data[0] != '{' {
			return
		}
		if got := new(SharingDecoder).Decode(podV1, data); got != nil && !reflect.DeepEqual(got, decodedInFull(t, podV1, data)) {
			t.Errorf("%s gave %v", data, got)
		}
	})
}

func TestToUnstructuredAgreesWithKubernetesConverter(t *testing.T) {
	fill := filler(2)
	for range 50 {
		for _, object := range []Object{&corev1.Pod{}, &corev1.Node{}, &corev1.Secret{}, &corev1.Service{}} {
			fill.Fill(object)
			want, wantErr := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
			got, err := ToUnstructured(object)
			if err != nil || wantErr != nil {
				t.Fatal(err, wantErr)
			} else if diff := cmp.Diff(want, got.Object); diff != "" {
				t.Fatal(diff)
			}
		}
	}
}
