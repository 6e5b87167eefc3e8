package v1

import (
	"time"

	"github.com/willrun/willrun/internal/finding"
)

// CIS is what cis report writes.
type CIS struct {
	SchemaVersion int          `json:"schemaVersion"`
	Cluster       string       `json:"cluster"`
	Verdict       string       `json:"verdict"`
	Scanned       int          `json:"scanned"`
	Nodes         []NodeResult `json:"nodes"`
	Controls      []Control    `json:"failedControls"`
	Findings      []Finding    `json:"findings"`
	Gaps          []Gap        `json:"gaps"`
	Notes         []string     `json:"notes"`
}

// NodeResult is one node's part of the benchmark.
type NodeResult struct {
	Name       string    `json:"name"`
	Pool       string    `json:"pool"`
	Status     string    `json:"status"`
	Cause      *Cause    `json:"cause,omitempty"`
	Warning    *Cause    `json:"warning,omitempty"`
	StandIn    string    `json:"standIn,omitempty"`
	Benchmark  string    `json:"benchmark,omitempty"`
	Targets    []string  `json:"targets,omitempty"`
	Sources    []string  `json:"sources,omitempty"`
	Time       time.Time `json:"time,omitzero"`
	AgeSeconds *int64    `json:"ageSeconds,omitempty"`
	Counts     *Counts   `json:"counts,omitempty"`
}

// Cause is why a node has no result.
type Cause struct {
	Code    finding.Code `json:"code,omitempty"`
	Message string       `json:"message"`
	Advice  string       `json:"advice,omitempty"`
}

// Counts are a node's controls by how they came out.
type Counts struct {
	Pass *int `json:"pass"`
	Fail int  `json:"fail"`
	Warn int  `json:"warn"`
	Info int  `json:"info"`
}

// Control is one control across the nodes.
type Control struct {
	ID          string   `json:"id"`
	Benchmark   string   `json:"benchmark"`
	Title       string   `json:"title"`
	Remediation string   `json:"remediation"`
	Nodes       []string `json:"nodes"`
	AuditFailed int      `json:"auditFailed"`
}
