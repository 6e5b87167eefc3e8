package conformance

import (
	"fmt"
	"strings"
)

// serve is what the images run.
const serve = "httpd -f -p 8080 -h /www"

var startTopics = []topic{
	{"volumes", 4, usualVolumes, riskyVolumes},
	{"nested mounts", 4, nil, (*startGenerator).nestedMounts},
	{"mount paths", 3, nil, (*startGenerator).mountPath},
	{"environment", 4, usualEnvironment, riskyEnvironment},
	{"probes", 3, usualProbes, (*startGenerator).riskyProbe},
	{"security", 4, usualSecurity, riskySecurity},
	{"resources", 2, usualResources, (*startGenerator).riskyResources},
	{"images", 2, nil, riskyImages},
	{"commands", 2, nil, riskyCommands},
	{"names", 1, nil, (*startGenerator).hostName},
}

// optionalObjects returns the objects that only some workloads name.
func (g *startGenerator) optionalObjects(workload tree) (objects []tree) {
	text := fmt.Sprint(workload)
	add := func(kind, name, format string, args ...any) {
		if strings.Contains(text, name) {
			objects = append(objects, newObject(kind, g.id, name, format, args...))
		}
	}
	add("v1/Secret", "raw-bytes", "data: {nul: YQBi, latin1: Y2Fm6Q==}")
	add("v1/ConfigMap", "long-values", "data: {fits: %s, over: %s}", strings.Repeat("x", 100<<10), strings.Repeat("x", 140<<10))
	add("v1/Secret", "registry-login", `type: kubernetes.io/dockerconfigjson,
		stringData: {.dockerconfigjson: '{"auths": {"localhost:5000": {"username": "test", "password": "test"}}}'}`)
	return objects
}

// mounted is a volume with one mount, which has further fields.
func mounted(trait, source, mount string) variation {
	return variation{trait: trait, pod: "volumes: [{name: v, " + source + "}]", container: "volumeMounts: [{name: v, " + mount + "}]"}
}

func (v variation) with(container string) variation {
	v.container += ", " + container
	return v
}

func (v variation) known(by Foresight) variation {
	v.foresight = by
	return v
}

// waits marks a failure that could end by itself.
func (v variation) waits() variation {
	v.mayClear = true
	return v
}

func (v variation) serving() variation {
	v.serves = true
	return v
}

const podName = "env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]"

func downward(container string) string {
	return "downwardAPI: {items: [{path: cpu, resourceFieldRef: {containerName: " + container + ", resource: limits.cpu}}]}"
}

var usualVolumes = oneOf(
	variation{trait: "a ConfigMap", pod: "volumes: [{name: u, configMap: {name: conf}}]",
		container: "volumeMounts: [{name: u, mountPath: /u}]"},
	variation{trait: "a Secret's key", pod: "volumes: [{name: u, secret: {secretName: login}}]",
		container: "volumeMounts: [{name: u, mountPath: /u/user, subPath: user}]"},
	variation{trait: "scratch space", pod: "volumes: [{name: u, emptyDir: {}}]", container: "volumeMounts: [{name: u, mountPath: /u}]"},
	variation{trait: "no token", pod: "automountServiceAccountToken: false"},
)

var riskyVolumes = oneOf(
	mounted("medium Memory", "emptyDir: {medium: Memory, sizeLimit: 8Mi}", "mountPath: /v"),
	mounted("medium memory", "emptyDir: {medium: memory}", "mountPath: /v"),
	mounted("medium Disk", "emptyDir: {medium: Disk}", "mountPath: /v"),
	mounted("medium HugePages, with none requested", "emptyDir: {medium: HugePages}", "mountPath: /v"),
	variation{trait: "a wrong medium, not mounted", pod: "volumes: [{name: v, emptyDir: {medium: memory}}]"},
	variation{trait: "an absent ConfigMap, not mounted", pod: "volumes: [{name: v, configMap: {name: absent}}]"},
	mounted("an absent ConfigMap", "configMap: {name: absent}", "mountPath: /v").waits(),
	mounted("an optional Secret", "secret: {secretName: absent, optional: true}", "mountPath: /v"),
	mounted("an absent key", "configMap: {name: conf, items: [{key: z.conf, path: z}]}", "mountPath: /v").waits(),
	mounted("an optional key", "configMap: {name: conf, optional: true, items: [{key: z.conf, path: z}]}", "mountPath: /v"),
	mounted("a binary key", "configMap: {name: conf, items: [{key: b.bin, path: deep/b}]}", "mountPath: /v"),
	mounted("an absent projected key", "projected: {sources: [{secret: {name: login, items: [{key: z, path: z}]}}]}",
		"mountPath: /v").waits(),
	mounted("two projected sources", "projected: {sources: [{secret: {name: login}}, {configMap: {name: conf}}]}", "mountPath: /v"),
	mounted("a path that is a file and a folder", "configMap: {name: conf, items: [{key: a.conf, path: a}, {key: run.sh, path: a/b}]}",
		"mountPath: /v"),
	mounted("its own resources", downward("app"), "mountPath: /v"),
	mounted("an absent container's resources", downward("main"), "mountPath: /v"),
	mounted("an absent container's resources, projected", "projected: {sources: [{"+downward("main")+"}]}", "mountPath: /v"),
	mounted("subPathExpr", "emptyDir: {}", `mountPath: /v, subPathExpr: "$(POD)"`).with(podName),
	mounted("subPathExpr of no variable", "emptyDir: {}", `mountPath: /v, subPathExpr: "logs/$(POD)"`),
	mounted("subPathExpr of an empty variable", "emptyDir: {}", `mountPath: /v, subPathExpr: "$(DIR)"`).with("env: [{name: DIR}]"),
	mounted("subPathExpr that is absolute", "emptyDir: {}", `mountPath: /v, subPathExpr: "$(DIR)"`).with("env: [{name: DIR, value: /a}]"),
	mounted("subPathExpr that goes up", "emptyDir: {}", `mountPath: /v, subPathExpr: "$(DIR)"`).with("env: [{name: DIR, value: ../a}]"),
	mounted("subPathExpr from envFrom", "emptyDir: {}", `mountPath: /v, subPathExpr: "$(L_user)"`).
		with("envFrom: [{prefix: L_, secretRef: {name: login}}]"),
	mounted("subPathExpr that is escaped", "emptyDir: {}", `mountPath: /v, subPathExpr: "$$(POD)"`),
	mounted("a subPath of no key, on a new path", "configMap: {name: conf}", "mountPath: /v, subPath: z.conf"),
	mounted("a subPath of no key, on a file", "configMap: {name: conf}", "mountPath: /etc/group, subPath: z.conf").known(Doubtful),
	mounted("a key on a folder of the image", "configMap: {name: conf}", "mountPath: /www, subPath: a.conf").known(Unforeseeable),
	// The node's /var/lib is its own, and not the machine's.
	mounted("a host folder", "hostPath: {path: /var/lib/kubelet, type: Directory}", "mountPath: /v, readOnly: true"),
	mounted("an absent host folder", "hostPath: {path: /var/lib/absent, type: Directory}", "mountPath: /v").known(Unforeseeable),
	mounted("an absent CSI driver", "csi: {driver: absent.example.com}", "mountPath: /v").known(Doubtful).waits(),
)

// volumeSources have the file a.conf, but for the two that are empty.
var volumeSources = []struct{ name, source string }{
	{"a ConfigMap", "configMap: {name: conf}"},
	{"a Secret", "secret: {secretName: login, items: [{key: user, path: a.conf}]}"},
	{"a projected volume", "projected: {sources: [{configMap: {name: conf}}]}"},
	{"a downward volume", "downwardAPI: {items: [{path: a.conf, fieldRef: {fieldPath: metadata.name}}]}"},
	{"an emptyDir", "emptyDir: {}"},
	{"a tmpfs", "emptyDir: {medium: Memory}"},
}

// nestedMounts puts a file or a folder into another volume, at a name that it has or lacks.
func (g *startGenerator) nestedMounts() variation {
	outer, inner := volumeSources[g.random.IntN(len(volumeSources))], volumeSources[g.random.IntN(len(volumeSources))]
	outerFields := g.pick("", "", ", readOnly: true", ", subPath: a.conf")
	innerFields, at := g.pick("", ", subPath: a.conf"), g.pick("a.conf", "new", "new", "new/deeper", "a.conf/below")
	mounts := []string{"{name: outer, mountPath: /conf" + outerFields + "}", "{name: inner, mountPath: /conf/" + at + innerFields + "}"}
	if g.chance(30) {
		mounts[0], mounts[1] = mounts[1], mounts[0]
	}
	return variation{
		trait:     fmt.Sprintf("%s%s at %s in %s%s", inner.name, innerFields, at, outer.name, outerFields),
		pod:       fmt.Sprintf("volumes: [{name: outer, %s}, {name: inner, %s}]", outer.source, inner.source),
		container: "volumeMounts: [" + strings.Join(mounts, ", ") + "]",
	}
}

// mountPath puts a volume where the kubelet or the runtime mounts something too.
func (g *startGenerator) mountPath() variation {
	volume, fields := volumeSources[g.random.IntN(len(volumeSources))], g.pick("", "", ", readOnly: true", ", subPath: a.conf")
	path := g.pick("/etc", "/etc/", "/etc/hosts", "/etc/resolv.conf", "/proc/mine", "/proc", "/sys/mine", "/dev/shm", "/dev/mine",
		"/var/run/secrets", "/run/secrets", "/var/run/secrets/kubernetes.io", "/var/run/secrets/kubernetes.io/serviceaccount", "relative")
	v := mounted(volume.name+fields+" at "+path, volume.source, "mountPath: "+path+fields)
	if strings.HasPrefix(path, "/run") || strings.TrimSuffix(path, "/") == "/etc" || strings.HasPrefix(path, "/etc/") {
		// That /var/run leads to /run, and what /etc holds, is the image's choice.
		v.foresight = Doubtful
	}
	return v
}

func variable(trait, from string) variation {
	return variation{trait: trait, container: "env: [{name: V, " + from + "}]"}
}

var usualEnvironment = oneOf(
	variation{trait: "values", container: `env: [{name: A, value: "1"}, {name: B, value: "$(A)-$(UNSET)"}]`},
	variation{trait: "the pod's address", container: "env: [{name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]"},
	variation{trait: "a whole ConfigMap", container: "envFrom: [{configMapRef: {name: conf}}]"},
	variation{trait: "no service links", pod: "enableServiceLinks: false"},
)

var riskyEnvironment = oneOf(
	variable("a key", "valueFrom: {secretKeyRef: {name: login, key: user}}"),
	variable("an absent key", "valueFrom: {secretKeyRef: {name: login, key: password}}").waits(),
	variable("an optional key", "valueFrom: {configMapKeyRef: {name: conf, key: z, optional: true}}"),
	variable("a binary key", "valueFrom: {configMapKeyRef: {name: conf, key: b.bin}}").waits(),
	variation{trait: "an absent Secret", container: "envFrom: [{secretRef: {name: absent}}]", mayClear: true},
	variation{trait: "an optional Secret", container: "envFrom: [{secretRef: {name: absent, optional: true}}]"},
	variable("a NUL", `value: "a\0b"`),
	variable("a line break", `value: "a\nb"`),
	variable("a NUL in a Secret", "valueFrom: {secretKeyRef: {name: raw-bytes, key: nul}}"),
	variable("Latin-1 in a Secret", "valueFrom: {secretKeyRef: {name: raw-bytes, key: latin1}}").known(Doubtful),
	variation{trait: "raw bytes in a whole Secret", container: "envFrom: [{secretRef: {name: raw-bytes}}]"},
	variation{trait: "a NUL that is overridden",
		container: "envFrom: [{secretRef: {name: raw-bytes}}], env: [{name: nul, value: a}, {name: latin1, value: b}]"},
	variable("100 KiB", "valueFrom: {configMapKeyRef: {name: long-values, key: fits}}"),
	variable("140 KiB", "valueFrom: {configMapKeyRef: {name: long-values, key: over}}"),
	variable("its own limit", "valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}"),
	variable("an absent container's limit", "valueFrom: {resourceFieldRef: {containerName: main, resource: limits.cpu}}"),
	variable("an absent label", `valueFrom: {fieldRef: {fieldPath: "metadata.labels['absent']"}}`),
	variation{trait: "an odd name", container: `env: [{name: "1 a.b", value: x}]`},
	variation{trait: "an init container's absent container", pod: `initContainers: [{name: first, image: "` + imagePrefix + `web:1",
		command: ["true"], env: [{name: V, valueFrom: {resourceFieldRef: {containerName: main, resource: limits.cpu}}}]}]`},
	variation{trait: "an init container's limit", container: "env: [{name: V, valueFrom: {resourceFieldRef: " +
		"{containerName: first, resource: limits.cpu}}}]",
		pod: `initContainers: [{name: first, image: "` + imagePrefix + `web:1", command: ["true"]}]`},
)

// Race: a probe has a long time-out and several tries, since the machine may be busy.
const patient = "periodSeconds: 2, timeoutSeconds: 30, failureThreshold: 3"

var usualProbes = oneOf(
	variation{trait: "readiness", container: "readinessProbe: {httpGet: {port: http}, " + patient + "}", serves: true},
	variation{trait: "startup", container: "startupProbe: {tcpSocket: {port: 8080}, periodSeconds: 1, failureThreshold: 99}", serves: true},
	variation{trait: "preStop", container: "lifecycle: {preStop: {sleep: {seconds: 1}}}"},
)

// riskyProbe gives a probe or a hook a port that is there, has no name, or is closed.
func (g *startGenerator) riskyProbe() variation {
	use, port := g.pick("readiness", "liveness", "startup", "postStart", "preStop"), g.pick("http", "web", "web", "9999")
	handler := g.pick("httpGet", "tcpSocket")
	v := variation{serves: true, mayClear: use == "readiness" && port == "9999"}
	if isHook := use == "postStart" || use == "preStop"; isHook {
		// Race: a postStart hook may call before the program listens, so it never has the right port.
		handler, port = "httpGet", g.pick("web", "9999")
		v.container = fmt.Sprintf("lifecycle: {%s: {httpGet: {port: %s}}}", use, port)
	} else {
		v.container = fmt.Sprintf("%sProbe: {%s: {port: %s}, %s}", use, handler, port, patient)
	}
	if v.trait = fmt.Sprintf("%s by %s on port %s", use, handler, port); port == "9999" {
		v.foresight = Unforeseeable
	}
	return v
}

func asPod(trait, fields string) variation {
	return variation{trait: trait, pod: "securityContext: {" + fields + "}"}
}

func asContainer(trait, fields string) variation {
	return variation{trait: trait, container: "securityContext: {" + fields + "}"}
}

func sysctl(name, value, pod string) variation {
	v := asPod(strings.TrimSuffix("sysctl "+name+"="+value+", "+pod, ", "), fmt.Sprintf("sysctls: [{name: %s, value: %q}]", name, value))
	v.pod, v.rejected = v.pod+", "+pod, true
	return v
}

func image(trait, name string) variation {
	return variation{trait: trait, container: fmt.Sprintf("image: %q", imagePrefix+name)}
}

const nonRoot = "securityContext: {runAsNonRoot: true}"

var usualSecurity = oneOf(
	asPod("a user", "runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000"),
	asPod("the runtime's seccomp profile", "seccompProfile: {type: RuntimeDefault}"),
	asContainer("locked down", "readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}"),
)

// The sysctls that are set are those of the pod's own namespaces. The kubelet refuses the others.
var riskySecurity = oneOf(
	asContainer("runAsNonRoot as user 0", "runAsNonRoot: true, runAsUser: 0"),
	asPod("runAsNonRoot as user 0 in the pod", "runAsNonRoot: true, runAsUser: 0"),
	variation{trait: "the container's user wins", pod: "securityContext: {runAsNonRoot: true, runAsUser: 0}",
		container: "securityContext: {runAsUser: 1000}"},
	image("runAsNonRoot with a root image", "web:1").with(nonRoot).known(ByRegistry),
	image("runAsNonRoot with a named user", "user-app:1").with(nonRoot).known(ByRegistry),
	image("runAsNonRoot with a numbered user", "user-1000:1").with(nonRoot),
	asPod("a group and no user in the pod", "runAsGroup: 3000").known(Doubtful),
	asContainer("a group and no user", "runAsGroup: 3000").known(Doubtful),
	asPod("a user that the image lacks", "runAsUser: 4321, supplementalGroups: [5, 6]"),
	asContainer("an unknown capability", "capabilities: {add: [NET_BIND], drop: [all]}"),
	asContainer("a capability with its prefix", "capabilities: {add: [CAP_CHOWN]}"),
	asContainer("an absent seccomp profile", "seccompProfile: {type: Localhost, localhostProfile: absent.json}").
		known(Unforeseeable).waits(),
	sysctl("net.ipv4.ip_unprivileged_port_start", "0", ""),
	sysctl("net/ipv4/tcp_syncookies", "1", ""),
	sysctl("net.ipv4.ip_local_port_range", "many", "").known(Unforeseeable).waits(),
	sysctl("net.core.somaxconn", "1024", "").known(Doubtful),
	sysctl("vm.nonesuch", "1", ""),
	sysctl("fs.nonesuch", "1", ""),
	variation{trait: "a shared process namespace", pod: "shareProcessNamespace: true"},
	variation{trait: "a pod for Windows", pod: "os: {name: windows}", rejected: true},
)

var usualResources = oneOf(
	variation{trait: "requests", container: "resources: {requests: {cpu: 5m, memory: 16Mi}}"},
	variation{trait: "a memory limit", container: "resources: {limits: {memory: 64Mi}}"},
)

// riskyResources leaves out the limits between 2Mi and 16Mi.
// Race: with such a limit, runc is killed on some tries and not on others.
func (g *startGenerator) riskyResources() variation {
	amount := g.pick("512m", "100m", "64", "512k", "1Mi", "64M", "64Mi", "0.1Gi", "0")
	resources := fmt.Sprintf("resources: {%s: {memory: %q}}", g.pick("limits", "limits", "limits", "requests"), amount)
	v := variation{trait: resources, container: resources}
	if g.chance(25) {
		v = variation{trait: "an init container with " + resources,
			pod: fmt.Sprintf(`initContainers: [{name: first, image: "%sweb:1", command: ["true"], %s}]`, imagePrefix, resources)}
	}
	if amount == "1Mi" {
		v.foresight = Doubtful // It depends on the runtime.
	}
	return v
}

var riskyImages = oneOf(
	image("an empty tag", "web:"),
	image("a tag from a nil value", "web:%!s(<nil>)"),
	image("a tag with build metadata", "web:1.0+build"),
	image("capitals", "Web:1"),
	image("a short digest", "web@sha256:abc"),
	image("an absent tag", "web:2").known(ByRegistry),
	image("another processor", "mainframe:1").known(ByRegistry),
	image("never pulled", "web:3").with("imagePullPolicy: Never").known(Doubtful),
	// Race: another scenario may have pulled the private image, so it is always pulled.
	image("no login", "private:1").with("imagePullPolicy: Always").known(Unforeseeable),
	variation{trait: "a login", container: `imagePullPolicy: Always, image: "` + imagePrefix + `private:1"`,
		pod: "imagePullSecrets: [{name: registry-login}]"},
	variation{trait: "a login that is absent and not needed", pod: "imagePullSecrets: [{name: absent}]"},
	image("an unknown user", "user-unknown:1").known(Unforeseeable),
	image("no command", "no-command:1").known(Unforeseeable).serving(),
)

func command(trait, words string) variation {
	return variation{trait: trait, container: "command: [" + words + "]", serves: true}
}

func script(trait, fields, words string) variation {
	return mounted(trait, "configMap: {name: conf"+fields+"}", "mountPath: /v").with("command: [" + words + "]").serving()
}

var riskyCommands = oneOf(
	command("one string", `"`+serve+`"`).known(Doubtful),
	command("a shell", `sh, -c, "`+serve+`"`),
	command("an absent program", "nginx").known(Unforeseeable),
	script("a script without its execute bit", "", "/v/run.sh"),
	script("a script with it", ", defaultMode: 493", "/v/run.sh"),
	script("an item with it", ", items: [{key: run.sh, path: run.sh, mode: 365}]", "/v/run.sh"),
	script("a script through a shell", "", "sh, /v/run.sh"),
	script("a script that is no key", ", defaultMode: 493", "/v/start.sh"),
	command("a crash at once", `"false"`).known(Unforeseeable),
	command("a crash after two seconds", `sh, -c, "sleep 2; exit 1"`).known(Unforeseeable),
	command("an end with exit code 0", `sleep, "1"`).known(Unforeseeable),
	command("too much memory", "tail, /dev/zero").with("resources: {limits: {memory: 64Mi}}").known(Unforeseeable),
	variation{trait: "a hook that fails", container: `lifecycle: {postStart: {exec: {command: ["false"]}}}`,
		serves: true, foresight: Unforeseeable},
)

// hostName gives a name in full that is a little under or over the kernel's 64 characters.
func (g *startGenerator) hostName() variation {
	length, inFull := g.between(62, 67), g.chance(75)
	subdomain := strings.Repeat("d", length-len("host.."+g.id+".svc.cluster.local"))
	return variation{
		trait: fmt.Sprintf("%d characters, as the host name: %t", length, inFull),
		pod:   fmt.Sprintf("hostname: host, subdomain: %s, setHostnameAsFQDN: %t", subdomain, inFull),
	}
}
