package connect

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
)

// namedService is a host in a container's arguments or environment that has the form of a Service's name.
type namedService struct {
	id cluster.ID
	// port is 0 if the text has none.
	port int32
	// container is the one that names it, and field the path to that in the pod.
	container, field string
	isInit           bool
}

const hostPattern = `((?:[a-z0-9][a-z0-9-]*\.)*[a-z][a-z0-9-]*)\.?`

var (
	hostInURL    = regexp.MustCompile(`\b([a-z][a-z0-9+]*):///?(?:[^\s/@"']*@)?` + hostPattern + `(?::(\d{1,5}))?(?:$|[^\w.$-])`)
	hostWithPort = regexp.MustCompile(`(?:^|[\s=,;"'])` + hostPattern + `:(\d{2,5})(?:$|[\s,;/"'])`)
	// hostInCommand finds the usual ways in which a script waits for a server.
	hostInCommand = regexp.MustCompile(`\b(?:nc(?: +-\w+(?: +\d+)?)* +|(?:pg_isready|mysql|mysqladmin|psql|redis-cli)\b[^;|&\n]* -h ?)` +
		hostPattern + `(?: +(\d{2,5}))?(?:$|[\s;])`)
	onlyHost = regexp.MustCompile(`^` + hostPattern + `$`)
	// hostSetting matches the names of the settings whose value is a host to connect to, unless ownSetting matches too.
	hostSetting = regexp.MustCompile(`(?i)(host|hostname|addr|address|server|endpoint)$`)
	ownSetting  = regexp.MustCompile(`(?i)advert|adv-|listen|bind|external|public|no_?proxy|origin|redirect|image|cert|dns-?names?`)
	usualPorts  = map[string]int32{
		"http": 80, "https": 443, "redis": 6379, "postgres": 5432, "postgresql": 5432, "mysql": 3306, "amqp": 5672,
	}
)

// namedServices returns what a workload's containers are told to connect to. Whether each exists is for the caller to see.
func (s *Subject) namedServices(pod *corev1.Pod) (named []namedService) {
	for i, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		own := namedService{container: container.Name, field: fmt.Sprintf("spec.initContainers[%d]", i), isInit: true}
		if i >= len(pod.Spec.InitContainers) {
			own.field, own.isInit = fmt.Sprintf("spec.containers[%d]", i-len(pod.Spec.InitContainers)), false
		}
		isSame := func(n namedService) bool { return n.id == own.id && n.port == own.port }
		for _, setting := range s.settingsOf(container) {
			for _, to := range addressesIn(setting[0], setting[1]) {
				own.id, own.port = serviceOfHost(to.host, s.ID.Namespace), to.port
				if own.id.Name != "" && !slices.ContainsFunc(named, isSame) {
					named = append(named, own)
				}
			}
		}
	}
	return named
}

type namedAddress struct {
	host string
	port int32
}

// addressesIn returns what one setting tells a program to connect to.
func addressesIn(name, text string) (all []namedAddress) {
	if ownSetting.MatchString(name) {
		return nil
	}
	add := func(host, port string, otherwise int32) {
		number, _ := strconv.ParseInt(port, 10, 32) // It is digits, or empty.
		all = append(all, namedAddress{host, cmp.Or(int32(number), otherwise)})
	}
	for _, parts := range hostInURL.FindAllStringSubmatch(text, -1) {
		add(parts[2], parts[3], usualPorts[parts[1]])
	}
	for _, parts := range append(hostWithPort.FindAllStringSubmatch(text, -1), hostInCommand.FindAllStringSubmatch(text, -1)...) {
		add(parts[1], parts[2], 0)
	}
	if parts := onlyHost.FindStringSubmatch(text); parts != nil && hostSetting.MatchString(name) {
		add(parts[1], "", 0)
	}
	return all
}

// broughtData returns the data of a ConfigMap in the subject's namespace, or nil unless the input brings it.
func (s *Subject) broughtData(name string) map[string]gjson.Result {
	id := cluster.ID{GroupKind: cluster.KindFor[corev1.ConfigMap](), Namespace: s.ID.Namespace, Name: name}
	if sent := s.Brought[id]; sent != nil {
		return gjson.GetBytes(sent.Written.JSON, "data").Map()
	}
	return nil
}

// settingsOf returns a container's variables and arguments, each with its name. Of ConfigMaps it reads the input's own.
func (s *Subject) settingsOf(container corev1.Container) (settings [][2]string) {
	for _, variable := range container.Env {
		if from := variable.ValueFrom; from != nil && from.ConfigMapKeyRef != nil {
			variable.Value = s.broughtData(from.ConfigMapKeyRef.Name)[from.ConfigMapKeyRef.Key].Str
		}
		settings = append(settings, [2]string{variable.Name, variable.Value})
	}
	for _, from := range container.EnvFrom {
		if from.ConfigMapRef != nil {
			data := s.broughtData(from.ConfigMapRef.Name)
			for _, key := range slices.Sorted(maps.Keys(data)) {
				settings = append(settings, [2]string{key, data[key].Str})
			}
		}
	}
	previous := ""
	for _, word := range slices.Concat(container.Command, container.Args) {
		name, value, hasValue := strings.Cut(word, "=")
		if !strings.HasPrefix(word, "-") {
			name, value = previous, word
		}
		if previous = ""; strings.HasPrefix(word, "-") && !hasValue {
			previous = word
		}
		settings = append(settings, [2]string{name, value})
	}
	for i := range settings {
		settings[i][1] = ownNamespace.ReplaceAllLiteralString(settings[i][1], s.ID.Namespace)
	}
	return settings
}

var ownNamespace = regexp.MustCompile(`\$\(\w*NAMESPACE\)`)

// serviceOfHost takes NAME, NAME.NAMESPACE, and [POD.]NAME.NAMESPACE.svc with any domain. The name is "" for any other host.
func serviceOfHost(host, namespace string) cluster.ID {
	id, parts := cluster.ID{GroupKind: serviceRead.Kind, Namespace: namespace}, strings.Split(host, ".")
	if end := slices.Index(parts, "svc"); end == 2 || end == 3 {
		parts = parts[end-2 : end]
	}
	if len(parts) == 2 && !slices.Contains([]string{"com", "io", "org", "net"}, parts[1]) {
		id.Name, id.Namespace = parts[0], parts[1]
	} else if len(parts) == 1 && host != "localhost" {
		id.Name = host
	}
	return id
}
