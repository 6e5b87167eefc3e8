package profile

// Injector stands in for a mutating webhook that adds a sidecar to pods.
type Injector struct {
	Header         `yaml:",inline"`
	Title          string              `yaml:"title" required:"" doc:"The injector's name in messages."`
	Webhooks       []string            `yaml:"webhooks" required:"" doc:"Patterns of the names of its webhooks. Their rules and selectors decide which pods it sees."`
	Services       Words               `yaml:"services" doc:"Patterns of the names of its Service, where another program's webhook may have the same name."`
	Touches        []Tests             `yaml:"touches" doc:"The ways in which a pod opts in. Each has subjects with tests, which must all pass."`
	WithoutWebhook Template            `yaml:"withoutWebhook" is:"boolean" doc:"Whether it sees the pod, where a dump or a hand-written snapshot has none of its webhooks. The default is false."`
	Variables      map[string]Template `yaml:"variables" doc:"Named values, which may use object."`
	When           Template            `yaml:"when" is:"boolean" doc:"Whether it changes a pod that it sees."`
	Unknown        Template            `yaml:"unknown" is:"string" doc:"If not empty, why the change cannot be predicted. That is a blocking gap."`
	Doubt          Template            `yaml:"doubt" is:"string" doc:"If not empty, why the change may be another. That is a blocking gap, and what the change runs into is a warning."`
	Changes        Template            `yaml:"changes" is:"object" doc:"Laid over the pod. Maps are merged, and a list replaces the pod's. Without any, a pod that it touches has a blocking gap."`
	Sidecar        *Sidecar            `yaml:"sidecar" doc:"What it adds, for findings about pods that have it, predicted or real."`
	Source         string              `yaml:"source" required:"" doc:"A key of sources."`

	// host is what the plain format takes its subjects for a part of, and ways are those of Touches.
	host Operator
	ways []*Circumstances
}

// Sidecar describes an injector's containers.
type Sidecar struct {
	Container string   `yaml:"container" required:"" doc:"The name of the container that never ends by itself."`
	Helpers   []string `yaml:"helpers" doc:"The names of the other containers that it may add."`
	Refused   Template `yaml:"refused" required:"" is:"string" doc:"What to do when a rule refuses one of these containers."`
	Resources string   `yaml:"resources" required:"" doc:"How to set the sidecar's requests and limits."`
	Stopped   Template `yaml:"stopped" is:"boolean" doc:"Whether the pod itself stops the sidecar when its work is done. The default is false."`
	Finish    Template `yaml:"finish" required:"" is:"object" doc:"The labels and annotations, as in metadata, with which such a pod finishes. fix sets them."`
	Cost      Template `yaml:"cost" is:"string" doc:"What those take from the pod."`
}

// Unchecked is something of a platform that could refuse or strand a pod, and that willrun does not evaluate.
type Unchecked struct {
	ForEach Template `yaml:"forEach" is:"array" doc:"Judge each item of this list, which is then the variable item."`
	When    Template `yaml:"when" is:"boolean" doc:"Whether it bears on the pod, which is the variable object."`
	What    Template `yaml:"what" required:"" is:"string" doc:"What is not checked."`
	Why     Template `yaml:"why" required:"" is:"string" doc:"Why not."`
	Source  string   `yaml:"source" required:"" doc:"A key of sources."`
}
