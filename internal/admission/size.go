package admission

import (
	"encoding/json"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

const (
	mebibyte = 1 << 20
	// mostRequestBytes is the API server's MaxRequestBodyBytes, which no flag changes.
	mostRequestBytes = 3 * mebibyte
	// mostStoredBytes is the default of etcd's --max-request-bytes.
	mostStoredBytes = 3 * mebibyte / 2
	// smallBytes spares the common object a second encoding. No defaults add more than a mebibyte to it.
	smallBytes = mebibyte / 4
)

// checkSize refuses an object that the API server would not read, or that etcd would not store. A dry run never reaches etcd.
func (r *review) checkSize(sent int) {
	if sent > mostRequestBytes {
		r.refuse(finding.ObjectTooLarge, "", "it is %.2f MiB as JSON, and the API server reads at most 3 MiB", float64(sent)/mebibyte)
		return
	}
	if sent < smallBytes {
		return
	}
	if stored := r.storedSize(); stored > mostStoredBytes {
		r.refuse(finding.ObjectTooLarge, "", "it is %.2f MiB as it is stored, and etcd takes at most 1.5 MiB by default",
			float64(stored)/mebibyte)
	}
}

// storedSize is that of protobuf for a built-in kind, and of JSON for the rest. It leaves out managedFields,
// which the API server drops rather than fail. It is 0 for an object that cannot be converted, which finish reports.
func (r *review) storedSize() int {
	if r.api.GroupKind() == apiextensionsv1beta1.Kind("CustomResourceDefinition") {
		// A CRD is stored in v1beta1, which has a schema only once if all versions share it.
		stored := &apiextensionsv1beta1.CustomResourceDefinition{}
		if apiextensionsv1beta1.Convert_apiextensions_CustomResourceDefinition_To_v1beta1_CustomResourceDefinition(
			r.object.(*apiextensions.CustomResourceDefinition), stored, nil) != nil {
			return 0
		}
		return jsonSize(stored)
	}
	versioned, err := r.versioned(r.object)
	if err != nil {
		return 0
	}
	if message, isProtobuf := versioned.(interface{ Size() int }); isProtobuf {
		return message.Size()
	}
	return jsonSize(versioned)
}

func jsonSize(object kube.Object) int {
	text, _ := json.Marshal(object) // What was decoded from JSON can be encoded again.
	return len(text)
}
