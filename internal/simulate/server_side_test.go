package simulate

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/applyconfigurations"
	mergeschema "sigs.k8s.io/structured-merge-diff/v6/schema"

	"github.com/willrun/willrun/internal/kube"
)

// Two items with the same keys must look alike to mayRepeatKeys, whatever their other fields are.
func TestListKeysCoverTheSchema(t *testing.T) {
	pod := &corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}}
	value, err := applyconfigurations.NewTypeConverter(kube.Scheme).ObjectToTyped(pod)
	if err != nil {
		t.Fatal(err)
	}
	all, lists := value.Schema(), 0
	for _, definition := range all.Types {
		if definition.Map == nil || strings.HasSuffix(definition.Name, "Status") {
			continue
		}
		for _, field := range definition.Fields {
			list := field.Type.Inlined.List
			if list == nil || list.ElementRelationship != mergeschema.Associative || field.Name == "ownerReferences" {
				continue
			}
			lists++
			if slices.Contains(wholeLists, field.Name) {
				t.Errorf("%s.%s merges, and is not searched", definition.Name, field.Name)
			}
			item, _ := all.Resolve(list.ElementType)
			if item.Map == nil {
				continue
			}
			first := slices.IndexFunc(listKeys, func(name string) bool { _, has := item.FindField(name); return has })
			if first >= 0 && !slices.Contains(list.Keys, listKeys[first]) {
				t.Errorf("%s.%s goes by %v, not by %s", definition.Name, field.Name, list.Keys, listKeys[first])
			}
		}
	}
	if lists < 20 {
		t.Errorf("only %d lists were found", lists)
	}
}
