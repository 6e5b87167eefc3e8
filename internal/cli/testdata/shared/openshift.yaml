# Constraints that allow what five of OpenShift's do, and a project with its ranges.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  annotations: {openshift.io/sa.scc.uid-range: 1000810000/10000, openshift.io/sa.scc.mcs: "s0:c28,c27"}
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: restricted-v2}
runAsUser: {type: MustRunAsRange}
fsGroup: {type: MustRunAs}
seLinuxContext: {type: MustRunAs}
allowPrivilegeEscalation: false
requiredDropCapabilities: [ALL]
allowedCapabilities: [NET_BIND_SERVICE]
seccompProfiles: [runtime/default]
volumes: [configMap, downwardAPI, emptyDir, persistentVolumeClaim, projected, secret]
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: nonroot-v2}
runAsUser: {type: MustRunAsNonRoot}
seLinuxContext: {type: MustRunAs}
allowPrivilegeEscalation: false
requiredDropCapabilities: [ALL]
seccompProfiles: [runtime/default]
volumes: [configMap, downwardAPI, emptyDir, persistentVolumeClaim, projected, secret]
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: anyuid}
priority: 10
runAsUser: {type: RunAsAny}
seLinuxContext: {type: MustRunAs}
requiredDropCapabilities: [MKNOD]
volumes: [configMap, downwardAPI, emptyDir, persistentVolumeClaim, projected, secret]
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: hostnetwork-v2}
runAsUser: {type: MustRunAsRange}
fsGroup: {type: MustRunAs}
seLinuxContext: {type: MustRunAs}
allowHostNetwork: true
allowHostPorts: true
allowPrivilegeEscalation: false
requiredDropCapabilities: [ALL]
seccompProfiles: [runtime/default]
volumes: [configMap, downwardAPI, emptyDir, persistentVolumeClaim, projected, secret]
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: privileged}
runAsUser: {type: RunAsAny}
seLinuxContext: {type: RunAsAny}
allowPrivilegedContainer: true
allowHostDirVolumePlugin: true
allowHostNetwork: true
allowHostPorts: true
allowHostPID: true
allowHostIPC: true
allowedCapabilities: ["*"]
allowedUnsafeSysctls: ["*"]
seccompProfiles: ["*"]
volumes: ["*"]
users: ["system:serviceaccount:external-secret:agent"]
