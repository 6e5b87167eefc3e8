//go:build pins

// Package pins keeps Kubernetes' unused staging modules in go.mod.
//
// k8s.io/kubernetes requires each of them at v0.0.0, which does not exist. Without a
// requirement at a real version `go list -m all` fails, and `go mod tidy` drops a
// requirement that nothing imports. This file is never built.
package pins

import (
	_ "k8s.io/cluster-bootstrap/token/api"
	_ "k8s.io/cri-streaming/pkg/streaming"
	_ "k8s.io/endpointslice"
	_ "k8s.io/externaljwt/apis/v1"
	_ "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	_ "k8s.io/kube-controller-manager/config/v1alpha1"
	_ "k8s.io/kube-proxy/config/v1alpha1"
	_ "k8s.io/mount-utils"
	_ "k8s.io/sample-apiserver/pkg/apis/wardle"
)
