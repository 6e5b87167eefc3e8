examples:
  - rule: containerd-elsewhere
    given: &policy
      ClusterPolicy.nvidia.com cluster-policy: {spec: {driver: {enabled: true}, toolkit: {enabled: true}}}
      Deployment gpu/gpu-operator: {image: "nvcr.io/nvidia/gpu-operator:v25.3.2"}
    fails: {platform: rke2}
    passes: {platform: rke2, spec: {toolkit: {env: [{name: CONTAINERD_SOCKET, value: /run/k3s/containerd/containerd.sock}]}}}
  - rule: no-driver-image
    given: *policy
    fails: {nodes: [{os: Talos (v1.6.1)}]}
    passes: {nodes: [{os: Talos (v1.6.1)}], spec: {driver: {enabled: false}}}
