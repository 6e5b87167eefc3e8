package gitops

import "fmt"

type object = map[string]any

const (
	builtInChart = "shop"
	podinfo      = "podinfo"
)

var (
	addOns   = []string{"kube-prometheus-stack", "ingress-nginx", "fluent-bit", "metrics-server", "kured"}
	requests = object{"requests": object{"cpu": "10m", "memory": "16Mi"}}
)

func resource(apiVersion, kind, namespace, name string, spec object) object {
	metadata := object{"name": name}
	made := object{"apiVersion": apiVersion, "kind": kind, "metadata": metadata}
	if namespace != "" {
		metadata["namespace"] = namespace
	}
	if spec != nil {
		made["spec"] = spec
	}
	return made
}

func namespace(name string) object { return resource("v1", "Namespace", "", name, nil) }

func cluster(nodes int) []object {
	objects := []object{namespace("argocd"), namespace("flux-system")}
	for i := range nodes {
		name := fmt.Sprint("worker-", i)
		objects = append(objects, object{
			"apiVersion": "v1", "kind": "Node",
			"metadata": object{"name": name, "labels": object{"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}},
			"status": object{
				"allocatable": object{"cpu": "64", "memory": "256Gi", "pods": "250"}, "nodeInfo": object{"kubeletVersion": "v1.34.3"},
			},
		})
	}
	return objects
}

func sourceOf(kind Kind) (sourceKind, url string) {
	if kind == HelmRelease {
		return "HelmRepository", ChartsURL
	}
	return "GitRepository", GitURL
}

func source(kind Kind) object {
	sourceKind, url := sourceOf(kind)
	return resource("source.toolkit.fluxcd.io/v1", sourceKind, "flux-system", "source", object{"url": url, "interval": "1m"})
}

func sourceRef(kind Kind) object {
	sourceKind, _ := sourceOf(kind)
	return object{"kind": sourceKind, "name": "source"}
}

func application(name string) object {
	return resource("argoproj.io/v1alpha1", string(Application), "argocd", name, object{
		"project": "default", "source": object{"repoURL": GitURL, "path": "apps/" + name},
		"destination": object{"server": "https://kubernetes.default.svc", "namespace": name},
	})
}

func kustomization(name string) object {
	return resource("kustomize.toolkit.fluxcd.io/v1", string(Kustomization), "flux-system", name, object{
		"interval": "1m", "prune": true, "path": "./apps/" + name, "sourceRef": sourceRef(Kustomization),
	})
}

func helmRelease(name, chart string, values object) object {
	return resource("helm.toolkit.fluxcd.io/v2", string(HelmRelease), "flux-system", name, object{
		"interval": "1m", "releaseName": name, "targetNamespace": name, "install": object{"createNamespace": true},
		"chart": object{"spec": object{"chart": chart, "sourceRef": sourceRef(HelmRelease)}}, "values": values,
	})
}

func manifests(name string, version int) []object {
	labels := object{"app": name}
	container := object{"name": "main", "image": fmt.Sprintf("registry.example/%s:%d", name, version), "resources": requests}
	return []object{
		namespace(name),
		resource("apps/v1", "Deployment", name, name, object{
			"replicas": 2, "selector": object{"matchLabels": labels},
			"template": object{"metadata": object{"labels": labels}, "spec": object{"containers": []any{container}}},
		}),
		resource("v1", "Service", name, name, object{"selector": labels, "ports": []any{object{"port": 80}}}),
	}
}

func values(chart string, app, version int) object {
	switch chart {
	case builtInChart, podinfo:
		given := object{
			"replicaCount": 2, "logLevel": "debug", "ui": object{"message": fmt.Sprint("shop ", app)}, "resources": requests,
			"podAnnotations": object{"team": fmt.Sprint("t", app)},
		}
		if version != 1 {
			given["image"] = object{"tag": fmt.Sprintf("%d.0.0", version)}
		}
		return given
	case "kube-prometheus-stack":
		return object{
			"prometheus": object{"prometheusSpec": object{"retention": "30d", "resources": requests}}, "grafana": object{"replicas": 2},
		}
	case "ingress-nginx":
		return object{"controller": object{"replicaCount": 2, "service": object{"type": "ClusterIP"}}}
	}
	return object{"resources": requests}
}
