package profile

import (
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Plain is the part of an Operator that needs no CEL. What it reads is known from its text, and so needs no entry in Reads.
type Plain struct {
	Components map[string]*Detect `yaml:"components" doc:"The add-on's other workloads, by name. The one of detect is called main."`
	Files      map[string]*File   `yaml:"files" doc:"The add-on's configuration files, by the names under which rules read them."`
	Rules      []AddonRule        `yaml:"rules" doc:"Settings, resources and clusters with which the add-on fails."`
	Pods       []Pods             `yaml:"pods" doc:"The workloads that the operator makes, by the fields that it copies into them."`
	Registers  []Registration     `yaml:"registers" doc:"The CRDs that the add-on creates when it starts."`

	// uses are all the subjects that these speak of.
	uses []use
}

// File says where a container finds a configuration file.
type File struct {
	Flag      Words  `yaml:"flag" doc:"The flags that give its path."`
	Env       string `yaml:"env" doc:"The variable that gives its path."`
	Path      Words  `yaml:"path" doc:"Its path where neither is set. A * is any text within a name."`
	ConfigMap string `yaml:"configMap" doc:"In the place of a path, a ConfigMap in the add-on's namespace."`
	Secret    string `yaml:"secret" doc:"In the place of a path, a Secret in the add-on's namespace."`
	Key       string `yaml:"key" doc:"The key of that ConfigMap or Secret. A * is any text."`
	Format    string `yaml:"format" enum:"yaml,json,toml,ini,properties,text" doc:"The default is yaml, which reads JSON too."`

	holder phrase
}

// Circumstances say what an item of a profile is about, and when it holds.
type Circumstances struct {
	For       Words               `yaml:"for" doc:"The kinds whose objects it is about. Pod is any workload's pod template. Without any, it is about the add-on's workload."`
	Component Words               `yaml:"component" doc:"The workloads of the add-on whose settings and version it reads. The default is main."`
	Versions  string              `yaml:"versions" doc:"The add-on's versions that it is for, such as '>=1.4'."`
	Variables map[string]Template `yaml:"variables" doc:"Named values for expressions, which may use object and item."`
	Each      Template            `yaml:"each" is:"string" doc:"A subject, or an expression that gives a list. Each of its values is judged alone, as the subject item."`
	With      map[string]*Related `yaml:"with" doc:"Other objects, by the names under which conditions read them."`
	When      Tests               `yaml:"when" doc:"Subjects with tests, which must all pass."`
	Any       Tests               `yaml:"any" doc:"Subjects with tests, of which at least one must pass."`
	Unless    Tests               `yaml:"unless" doc:"Subjects with tests, of which none may pass."`
	CEL       Template            `yaml:"cel" is:"boolean" doc:"One more condition, for what tests cannot say."`
	Source    string              `yaml:"source" required:"" doc:"A key of sources."`

	forKinds []schema.GroupKind
	versions *semver.Constraints
	each     *subject
}

// Related are the objects that belong to the one that a rule is about.
type Related struct {
	Objects string `yaml:"objects" required:"" doc:"KIND.GROUP for those of any namespace, KIND/* for those of this one, or KIND/NAME."`
	Where   Tests  `yaml:"where" doc:"Paths in those objects, with tests that must all pass."`

	objects *subject
}

// AddonRule is a way in which an add-on fails.
type AddonRule struct {
	Name          string `yaml:"name" required:"" doc:"Names the rule in findings."`
	Circumstances `yaml:",inline"`
	Severity      string   `yaml:"severity" enum:"error,warning,info" doc:"The default is error."`
	Message       Template `yaml:"message" required:"" is:"string" doc:"The cause and its effect."`
	Advice        Template `yaml:"advice" required:"" is:"string" doc:"What to do."`
	Helm          string   `yaml:"helm" doc:"The value at fault in the add-on's own chart."`
	Sensitive     bool     `yaml:"sensitive" doc:"What it reads may hold a secret. A snapshot keeps nothing for it, and it is silent where a value is redacted."`
	Fix           Fix      `yaml:"fix" doc:"What willrun fix changes: remove, or subjects with their new values."`
}

// Pods is a workload that an operator makes.
type Pods struct {
	Name          string `yaml:"name" required:"" doc:"Names it in examples."`
	Circumstances `yaml:",inline"`
	Object        Template `yaml:"object" required:"" is:"object" doc:"The workload with its defaults. Its apiVersion, namespace and selector may be left out. Its key claims lists those made beside it."`
	Count         Template `yaml:"count" is:"integer" doc:"How many the operator makes, where it keeps Pods itself. <number> is then each one's number."`
	First         bool     `yaml:"first" doc:"This Job ends before the resource's other pods start."`
	Copy          Pairs    `yaml:"copy" doc:"Fields of the workload, each with the subject that replaces it."`
	Add           Pairs    `yaml:"add" doc:"Maps and lists of the workload, each with the subject whose entries are added to it."`
	Helm          string   `yaml:"helm" doc:"The value of the add-on's own chart that becomes the resource's spec. A dot means the top of the values."`
	Patch         Pairs    `yaml:"patch" doc:"template, pod, pod.containers or pod.initContainers, with the subject that is laid over it as kubectl patch would."`
	Fields        []Field  `yaml:"fields" doc:"What drives the fields that no pair fills, for the advice."`
	Doubt         Template `yaml:"doubt" is:"string" doc:"If not empty, why it may not be made after all. Its errors are then warnings."`
}

// Registration names CRDs that a workload of the add-on creates when it starts.
type Registration struct {
	Kinds         Words `yaml:"kinds" doc:"The kinds that have a namespace. A * is any text."`
	ClusterKinds  Words `yaml:"clusterKinds" doc:"The kinds that have none."`
	Circumstances `yaml:",inline"`
}

// Tests are subjects with their tests, in the order in which they are written.
type Tests []*condition

// UnmarshalYAML implements yaml.Unmarshaler.
func (t *Tests) UnmarshalYAML(node *yaml.Node) error {
	return eachPair(node, func(key, value *yaml.Node) error {
		c := &condition{text: key.Value, line: key.Line}
		*t = append(*t, c)
		return c.read(value)
	})
}

// Pairs are keys with values, in the order in which they are written.
type Pairs []*pair

type pair struct {
	key   string
	value Template
	// Of a fix, subject is the key. Of a copy, sources are the value.
	subject *subject
	sources choice
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (p *Pairs) UnmarshalYAML(node *yaml.Node) error {
	return eachPair(node, func(key, value *yaml.Node) error {
		added := &pair{key: key.Value}
		*p = append(*p, added)
		return added.value.UnmarshalYAML(value)
	})
}

// Fix is the word remove, or subjects with their new values.
type Fix struct {
	removes bool
	changes Pairs
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (f *Fix) UnmarshalYAML(node *yaml.Node) error {
	if f.removes = node.Value == "remove"; f.removes {
		return nil
	}
	return f.changes.UnmarshalYAML(node)
}

// IsSet reports whether the rule names a change.
func (f Fix) IsSet() bool { return f.removes || f.changes != nil }

func eachPair(node *yaml.Node, visit func(key, value *yaml.Node) error) error {
	if node = unaliased(node); node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: a map belongs here", node.Line)
	}
	var keys []string
	for pair := range slices.Chunk(node.Content, 2) {
		if slices.Contains(keys, pair[0].Value) {
			return fmt.Errorf("line %d: %s stands twice in one map", pair[0].Line, pair[0].Value)
		}
		keys = append(keys, pair[0].Value)
		if err := visit(pair[0], unaliased(pair[1])); err != nil {
			return err
		}
	}
	return nil
}

func unaliased(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
