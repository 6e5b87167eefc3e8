package updates_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/render/install"
)

// client is a program with its flags.
type client struct {
	tool  string
	flags install.Flags
}

var (
	kubectl           = client{"kubectl", install.Flags{ServerSide: "false"}}
	kubectlServerSide = client{"kubectl", install.Flags{ServerSide: "true"}}
	helm3             = client{"helm3", install.Flags{HelmVersion: 3}}
	helm4             = client{"helm", install.Flags{HelmVersion: 4}}
)

// sequences are who installs and who upgrades.
var sequences = [][2]client{
	{kubectl, kubectl},
	{helm4, helm4},
	{helm3, helm3},
	{kubectlServerSide, kubectlServerSide},
	{helm3, helm4},
	{kubectl, {"kubectl", install.Flags{ServerSide: "false", Force: true}}},
	{helm4, {"helm", install.Flags{ForceConflicts: true}}},
	{kubectl, kubectlServerSide},
	{helm3, {"helm", install.Flags{ServerSide: "true"}}},
	{helm3, {"helm3", install.Flags{HelmVersion: 3, Force: true}}},
	{kubectlServerSide, {"kubectl", install.Flags{ServerSide: "true", ForceConflicts: true}}},
	{helm4, helm3},
}

// slot is a place in a manifest, with what may stand there. Most manifests have one of the first two.
type slot []string

// template is an object whose text has a %s for each slot. Edits are JSON merge patches by other hands.
type template struct {
	resource, name, text string
	slots                []slot
	edits                []string
}

var labels = slot{
	"", "labels: {team: a},", "labels: {team: b, tier: web},", "annotations: {note: first},", "finalizers: [],", "labels: null,",
}

var metadataEdits = []string{`{"metadata":{"labels":{"owner":"ops"}}}`, `{"metadata":{"labels":{"team":"edited"}}}`}

var templates = []template{
	{"deployments.v1.apps", "web", `{apiVersion: apps/v1, kind: Deployment, metadata: {%s name: web}, spec: {%s %s
		selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {%s containers: [{%s %s %s %s name: main}]}}}}`,
		[]slot{
			labels,
			{"replicas: 1,", "", "replicas: 2,"},
			{"", "strategy: {type: Recreate},", "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}},",
				"strategy: {type: Recreate, rollingUpdate: null},"},
			{"", "volumes: [{name: data, emptyDir: {}}],", "volumes: [{name: data, hostPath: {path: /data}}],",
				"nodeSelector: {disk: ssd},", "tolerations: [{operator: Exists}],", "imagePullSecrets: [{name: a}, {name: a}],",
				"colour: blue,"},
			{"image: 'example.com/web:1',", "image: 'example.com/web:2',", "image: 'example.com/web:2', imagePullPolicy: Always,"},
			{"env: [{name: MODE, value: fast}],", "env: [{name: MODE, value: slow}, {name: LEVEL, value: '2'}],", "",
				"env: [{name: MODE, valueFrom: {fieldRef: {fieldPath: metadata.name}}}],",
				"env: [{name: MODE, value: a}, {name: MODE, value: b}],"},
			{"", "ports: [{name: http, containerPort: 80}],", "ports: [{name: http, containerPort: 8080}],",
				"ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}],", "ports: [{containerPort: 80}, {containerPort: 80}],"},
			{"", "readinessProbe: {httpGet: {port: 80}},", "readinessProbe: {tcpSocket: {port: 80}},", "resources: {limits: {cpu: 1}},"},
		},
		append([]string{"scale", `{"spec":{"strategy":{"rollingUpdate":{"maxSurge":2}}}}`,
			`{"spec":{"template":{"spec":{"nodeSelector":{"disk":"hdd","zone":"a"}}}}}`,
			`{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"example.com/web:hotfix"}]}}}}`,
			`{"spec":{"template":{"spec":{"containers":[{"name":"main","env":[{"name":"DEBUG","value":"all"}]}]}}}}`,
		}, metadataEdits...)},
	{"services.v1.", "web", `{apiVersion: v1, kind: Service, metadata: {%s name: web}, spec: {%s %s %s}}`,
		[]slot{
			labels,
			{"", "type: NodePort,", "clusterIP: None,", "type: LoadBalancer, externalTrafficPolicy: Local,"},
			{"selector: {app: web},", "selector: {app: web, tier: front},", ""},
			{"ports: [{name: http, port: 80}]", "ports: [{name: http, port: 8080}]",
				"ports: [{name: http, port: 80}, {name: tls, port: 443}]",
				"ports: [{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP}]"},
		},
		append([]string{`{"spec":{"selector":{"colour":"green"}}}`, `{"spec":{"sessionAffinity":"ClientIP"}}`}, metadataEdits...)},
	{"configmaps.v1.", "settings", `{apiVersion: v1, kind: ConfigMap, %s %s metadata: {%s name: settings}}`,
		[]slot{
			{"data: {mode: fast},", "data: {mode: slow, level: two},", "", "data: {level: three},"}, {"", "", "immutable: true,"}, labels,
		},
		append([]string{`{"data":{"mode":"edited"}}`, `{"data":{"extra":"added"}}`}, metadataEdits...)},
	{"secrets.v1.", "login", `{apiVersion: v1, kind: Secret, %s metadata: {%s name: login}}`,
		[]slot{{"stringData: {user: shop},", "data: {user: c2hvcA==, pin: MTIz},", "stringData: {pin: '456'},", ""}, labels},
		append([]string{`{"stringData":{"token":"made-up"}}`}, metadataEdits...)},
	{"jobs.v1.batch", "migrate", `{apiVersion: batch/v1, kind: Job, metadata: {%s name: migrate}, spec: {%s
		template: {spec: {restartPolicy: Never, containers: [{name: main, image: 'example.com/migrate:%s'}]}}}}`,
		[]slot{labels, {"", "backoffLimit: 2,"}, {"1", "1", "2"}}, metadataEdits},
	{"widgets.v1.example.com", "one", `{apiVersion: example.com/v1, kind: Widget, metadata: {%s name: one},
		spec: {%s %s %s %s shape: round}}`,
		[]slot{
			labels,
			{"size: 1,", "size: 2,", "", "size: null,", "colour: blue,"},
			{"", "rules: [{name: a, weight: 1}],", "rules: [{name: a, weight: 2}, {name: b}],", "rules: [{name: a}, {name: a}],"},
			{"", "tags: [one],", "tags: [one, two],", "mode: Slow,"},
			{"", "extra: {a: 1, list: [1]},", "extra: {b: {c: text}},", "limits: {a: 1},"},
		},
		append([]string{`{"spec":{"size":7}}`, `{"spec":{"rules":[{"name":"a","weight":1},{"name":"z","weight":9}]}}`,
			`{"spec":{"tags":["three"],"mode":"Slow"}}`, `{"spec":{"extra":{"other":5},"limits":{"z":3}}}`}, metadataEdits...)},
}

const widgetDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [shape]
              properties:
                shape: {type: string}
                size: {type: integer}
                mode: {type: string, enum: [Fast, Slow], default: Fast}
                tags: {type: array, items: {type: string}, x-kubernetes-list-type: set}
                limits: {type: object, additionalProperties: {type: integer}, x-kubernetes-map-type: atomic}
                extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
                rules:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items: {type: object, required: [name], properties: {name: {type: string}, weight: {type: integer}}}
`

// scenario is two manifests of one object, and what others do to it in between.
type scenario struct {
	template
	namespace string
	clients   [2]client
	manifests [2]string
	between   []string
}

func generate(seed int) *scenario {
	random := rand.New(rand.NewPCG(uint64(seed), 16))
	s := &scenario{namespace: fmt.Sprint("s", seed), clients: sequences[seed%len(sequences)]}
	// Deployments and custom resources have the most ways to go wrong.
	s.template = templates[[]int{0, 0, 0, 0, 1, 1, 2, 3, 4, 5, 5, 5}[random.IntN(12)]]
	var first, second []any
	for _, choices := range s.slots {
		old := choices[random.IntN(2)]
		if random.IntN(3) == 0 {
			old = choices[random.IntN(len(choices))]
		}
		first, second = append(first, old), append(second, old)
		if random.IntN(len(s.slots)) < 2 {
			second[len(second)-1] = choices[random.IntN(len(choices))]
		}
	}
	text := strings.Join(strings.Fields(s.text), " ")
	s.manifests = [2]string{fmt.Sprintf(text, first...), fmt.Sprintf(text, second...)}
	if s.clients[0].tool != "kubectl" {
		// The release also has an object that leaves the chart, and may be marked to be kept.
		policy := []string{"keep", "none"}[random.IntN(2)]
		s.manifests[0] += "\n---\n{apiVersion: v1, kind: ConfigMap, " +
			"metadata: {name: left, annotations: {helm.sh/resource-policy: " + policy + "}}}"
	}
	for range random.IntN(3) {
		if edit := s.edits[random.IntN(len(s.edits))]; !slices.Contains(s.between, edit) {
			s.between = append(s.between, edit)
		}
	}
	for i := range s.manifests {
		s.manifests[i] = "---\n" + s.manifests[i] + "\n" // kubectl would take a first brace for JSON.
	}
	return s
}

func (s *scenario) String() string {
	return fmt.Sprintf("%s: %v, then %v\n%s%s\n%s", s.namespace, s.clients[0], s.clients[1], s.manifests[0], s.between, s.manifests[1])
}
