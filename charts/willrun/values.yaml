# An image built from the repository's Dockerfile.
image: willrun:local
imagePullSecrets: []

# audit or snapshot.
command: audit
# Further arguments, such as [--pod-security, restricted] or [-o, json].
args: []
schedule: "17 3 * * *"
suspend: false
activeDeadlineSeconds: 3600

# A PersistentVolumeClaim in the release's namespace. snapshot needs one, and writes snapshot.yaml.gz to it.
# audit prints its summary to the pod's log, and with a claim also writes audit.json and audit.html.
claimName: ""

# Further kinds to read, such as those that your policies match: [{apiGroups: [example.com], resources: [widgets]}].
alsoRead: []

resources:
  requests: {cpu: 100m, memory: 150Mi}
  limits: {memory: 150Mi}

# On OpenShift, set the three numbers to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}

nodeSelector:
  kubernetes.io/os: linux
tolerations: []
