package profile

import (
	"regexp"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Wiring is how an add-on's resources hang together. It is a part of an Operator, and package wiring evaluates it.
type Wiring struct {
	Group      string      `yaml:"group" doc:"The API group of the kinds that controller, references, makes and rights write without one."`
	Controller *Controller `yaml:"controller" doc:"Which resources the add-on acts on, and where."`
	References []Reference `yaml:"references" doc:"Fields that name or select other objects."`
	Makes      []Maker     `yaml:"makes" doc:"Secrets and other objects that the add-on creates."`
	Rights     []Right     `yaml:"rights" doc:"What the add-on must be allowed to do."`
}

// Controller says what an instance of the add-on acts on.
type Controller struct {
	Kinds        Words               `yaml:"kinds" doc:"The custom kinds that do nothing without it. * is every kind of the group."`
	Namespaces   Template            `yaml:"namespaces" is:"string" doc:"The namespaces that it watches, with commas. Empty text or * means all."`
	Except       Template            `yaml:"except" is:"string" doc:"The namespaces that it leaves out, with commas."`
	NamespacesOf map[string]Template `yaml:"namespacesOf" doc:"For a kind, the namespaces that take the place of those two, unless the text is empty."`
	Home         Template            `yaml:"home" is:"string" doc:"The namespace in which it looks for what a cluster-wide resource names."`
	Alone        bool                `yaml:"alone" doc:"Two instances of one class must not watch the same namespace."`
	Class        Template            `yaml:"class" is:"string" doc:"The setting by which instances divide their work."`
	Lock         Template            `yaml:"lock" is:"string" doc:"Where it holds its leader's lock. Of instances with the same lock, only one works."`
	Others       string              `yaml:"others" doc:"A regular expression that is found in the images of other programs that act on these kinds."`
	Source       string              `yaml:"source" required:"" doc:"A key of sources."`

	others *regexp.Regexp
}

// Fact is what every rule about some objects has.
type Fact struct {
	When     Conditions `yaml:"when" doc:"Fields of the object, with the values that they must all have. * is any value, and '' is none."`
	Unless   Conditions `yaml:"unless" doc:"Fields of the object, with values of which any one turns the rule off."`
	Versions string     `yaml:"versions" doc:"The add-on's versions that the rule is for, such as '>=1.4'."`
	Source   string     `yaml:"source" required:"" doc:"A key of sources."`

	versions *semver.Constraints
}

// Reference says that a field of one kind names or selects another. It has one of Names, Selects and SelectedBy.
type Reference struct {
	Name       string     `yaml:"name" required:"" doc:"Names the rule in findings."`
	From       Words      `yaml:"from" required:"" doc:"The kinds that it is about. Pod stands for the pod template of any workload."`
	Field      Words      `yaml:"field" required:"" doc:"The paths of the name, reference or label selector. With selectedBy, it is in the object that selects."`
	Names      Words      `yaml:"names" doc:"The kinds that the field may name. The first is meant where it names no kind."`
	Selects    Words      `yaml:"selects" doc:"The kinds of which the field must select an object."`
	SelectedBy Words      `yaml:"selectedBy" doc:"The kinds of which an object must select this one."`
	In         *Scope     `yaml:"in" doc:"The fields beside the selector that say in which namespaces it looks. The default is its own."`
	Allows     *Scope     `yaml:"allows" doc:"The fields of the named object that say from which namespaces it may be used."`
	Where      Conditions `yaml:"where" doc:"Fields that the named object must have."`
	Ports      Path       `yaml:"ports" doc:"The path of names that must be ports of a selected Service or pod. With names, it is within the reference, and may be a number."`
	TheOnly    string     `yaml:"theOnly" doc:"The value that stands for the only such object of the namespace."`
	Ignore     Words      `yaml:"ignore" doc:"Names that are not of an object. * is any text."`
	Inherited  bool       `yaml:"inherited" doc:"Where the field is not set, or has theOnly, the same field of the Namespace counts."`
	Required   bool       `yaml:"required" doc:"With names, it is a fault too if the field is not set."`
	Effect     string     `yaml:"effect" required:"" doc:"What happens otherwise. Reads on from 'so'."`
	Severity   string     `yaml:"severity" enum:"error,warning" doc:"The default is error for names, and warning for selectors."`
	Fact       `yaml:",inline"`

	// FromKinds are those of From, and ToKinds those of Names, Selects or SelectedBy.
	FromKinds, ToKinds []schema.GroupKind `yaml:"-"`
}

// Scope names the fields that choose namespaces. A namespace is chosen if any of them has it.
type Scope struct {
	All      Path   `yaml:"all" doc:"A switch for every namespace."`
	Names    Path   `yaml:"names" doc:"Names of namespaces."`
	Selector Words  `yaml:"selector" doc:"Label selectors of namespaces."`
	Patterns Path   `yaml:"patterns" doc:"Regular expressions for their names."`
	Default  string `yaml:"default" enum:"own,all" doc:"What holds if none of them is set. The default is the object's own namespace."`
}

// Maker says that the add-on creates an object.
type Maker struct {
	From       Words             `yaml:"from" doc:"The kinds for each object of which it is made. Without any, the add-on makes it by itself."`
	Kind       string            `yaml:"kind" doc:"What is made. The default is Secret."`
	Name       Words             `yaml:"name" required:"" doc:"Its names. <a.b> is a field, <a|b> the first that is set, and * any text."`
	Namespace  string            `yaml:"namespace" doc:"Its namespace, or * for all. The default is that of what it is made from."`
	In         *Scope            `yaml:"in" doc:"The fields of a cluster-wide resource that say in which namespaces it is made."`
	Labels     map[string]string `yaml:"labels" doc:"Its labels, for what selects it."`
	Keys       Words             `yaml:"keys" doc:"All the keys of its data, written as names are. A field that is a map gives its keys."`
	MoreKeysIf Conditions        `yaml:"moreKeysIf" doc:"Fields, with values of which any one means that it may have other keys too."`
	Fills      bool              `yaml:"fills" doc:"It only adds keys to one that exists."`
	IfUsed     bool              `yaml:"ifUsed" doc:"It is made only once a pod names what it is made from, by one of the profile's references."`
	Fact       `yaml:",inline"`

	// FromKinds are those of From, and MadeKind is Kind.
	FromKinds []schema.GroupKind `yaml:"-"`
	MadeKind  schema.GroupKind   `yaml:"-"`
}

// Right is something that RBAC must allow.
type Right struct {
	Name      string `yaml:"name" required:"" doc:"Names the rule in findings."`
	For       Words  `yaml:"for" doc:"The kinds for whose objects it is needed: where they select, or else in their namespace. Without any, wherever the add-on watches."`
	Account   Path   `yaml:"account" doc:"The field with the service account, in what selects the object. when and unless are then about that. The default is the add-on's own account."`
	Verbs     Words  `yaml:"verbs" required:"" doc:"The verbs."`
	Resources Words  `yaml:"resources" required:"" doc:"The resources, as NAME or NAME.GROUP. Of a|b, either is enough."`
	Effect    string `yaml:"effect" required:"" doc:"What happens otherwise. Reads on from 'so'."`
	Severity  string `yaml:"severity" enum:"error,warning" doc:"The default is error."`
	Fact      `yaml:",inline"`

	// ForKinds are those of For.
	ForKinds []schema.GroupKind `yaml:"-"`
}
