apiVersion: batch/v1
kind: Job
metadata:
  name: kube-bench-master
spec:
  template:
    spec:
      restartPolicy: Never
      hostPID: true
      nodeSelector:
        node-role.kubernetes.io/control-plane: ""
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      containers:
        - name: benchmark
          image: registry.example/kube-bench:1
          args: [run, --targets, master]
          volumeMounts:
            - {name: manifests, mountPath: /etc/kubernetes, readOnly: true}
      volumes:
        - {name: manifests, hostPath: {path: /etc/kubernetes}}
