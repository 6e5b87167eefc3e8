package v1

// Audit is what audit writes. Its Constraints and their Violations come last, so that they can be written one at a time.
type Audit struct {
	SchemaVersion int          `json:"schemaVersion"`
	Cluster       string       `json:"cluster"`
	Objects       int          `json:"objects"`
	Findings      []Finding    `json:"findings"`
	Gaps          []Gap        `json:"gaps"`
	Notes         []string     `json:"notes,omitempty"`
	Constraints   []Constraint `json:"constraints"`
}

// Constraint is a policy that was audited.
type Constraint struct {
	Kind       string       `json:"kind"`
	Name       string       `json:"name"`
	Binding    string       `json:"binding,omitempty"`
	Action     string       `json:"action"`
	Azure      *AzureOrigin `json:"azure,omitempty"`
	Total      int          `json:"totalViolations"`
	Violations []Violation  `json:"violations"`
}

// AzureOrigin is the assignment that a constraint was made from.
type AzureOrigin struct {
	Assignment string `json:"assignment"`
	Initiative string `json:"initiative,omitempty"`
	Reference  string `json:"reference,omitempty"`
	Definition string `json:"definition,omitempty"`
}

// Violation is one message about one object.
type Violation struct {
	Object
	Message     string `json:"message"`
	Explanation string `json:"explanation,omitempty"`
	Action      string `json:"action,omitempty"`
	Owner       Object `json:"owner,omitzero"`
}
