package report

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"iter"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
)

const (
	sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	// fingerprintName is stored by code scanners.
	fingerprintName = "willrun/v1"
)

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID    string    `json:"id"`
	Short sarifText `json:"shortDescription"`
	Full  sarifText `json:"fullDescription"`
	Help  sarifText `json:"help"`
}

type sarifResult struct {
	Rule          string             `json:"ruleId"`
	RuleIndex     int                `json:"ruleIndex"`
	Level         string             `json:"level"`
	Message       sarifText          `json:"message"`
	Locations     [1]sarifLocation   `json:"locations"`
	Fingerprints  map[string]string  `json:"partialFingerprints"`
	BaselineState string             `json:"baselineState,omitempty"`
	Suppressions  []sarifSuppression `json:"suppressions,omitempty"`
	Properties    struct {
		Clusters []string `json:"clusters"`
	} `json:"properties,omitzero"`
}

type sarifSuppression struct {
	Kind          string `json:"kind"`
	Justification string `json:"justification"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
	Logical []sarifLogicalLocation `json:"logicalLocations,omitempty"`
}

type sarifLogicalLocation struct {
	Name     string `json:"name"`
	FullName string `json:"fullyQualifiedName"`
	Kind     string `json:"kind"`
}

type sarifNotification struct {
	Level      string          `json:"level"`
	Message    sarifText       `json:"message"`
	Descriptor sarifDescriptor `json:"descriptor,omitzero"`
	Locations  []sarifLocation `json:"locations,omitempty"`
}

// sarifDescriptor has a gap's code.
type sarifDescriptor struct {
	ID string `json:"id"`
}

// sarif writes SARIF 2.1.0 as one run, a result at a time.
func (d *digest) sarif(w io.Writer) error {
	rules, indexes := d.sarifRules()
	notifications := d.sarifNotifications()
	driver := map[string]any{"name": "willrun", "version": d.Version, "rules": rules}
	if described := sarifGapCodes(notifications); described != nil {
		driver["notifications"] = described
	}
	invocation := map[string]any{
		"executionSuccessful": countClusters(d.clusters, unreachable) == 0, "toolExecutionNotifications": notifications,
	}
	run, err := JSONLine(map[string]any{"tool": map[string]any{"driver": driver}, "invocations": []any{invocation}})
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10)
	// Flush returns the first error.
	write := func(before string, encoded []byte) {
		_, _ = out.WriteString(before)
		_, _ = out.Write(encoded)
	}
	write(`{"$schema":"`+sarifSchema+`","version":"2.1.0","runs":[`+"\n", bytes.TrimSuffix(run, []byte("}")))
	write(`,"results":[`, nil)
	separator := "\n"
	for result := range d.sarifResults() {
		result.RuleIndex = indexes[result.Rule]
		line, err := JSONLine(result)
		if err != nil {
			return err
		}
		write(separator, line)
		separator = ",\n"
	}
	write("]}]}\n", nil)
	return out.Flush()
}

// sarifMessage keeps a text from being read as SARIF's placeholders, {0}, or its links, [text](target).
func sarifMessage(text string) sarifText {
	return sarifText{strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(text, "{", "{{"), "}", "}}"), "](", "] (")}
}

func newSarifRule(id, short, full, help string) sarifRule {
	short = cmp.Or(short, id)
	text := func(own string) sarifText { return sarifMessage(Plain(cmp.Or(own, short))) }
	return sarifRule{ID: Plain(id), Short: text(short), Full: text(full), Help: text(help)}
}

func sarifRuleOf(code finding.Code) sarifRule {
	entry, _ := finding.Lookup(code)
	firstParagraph, _, _ := strings.Cut(entry.Explanation, "\n\n")
	return newSarifRule(string(code), entry.Summary, firstParagraph, entry.Advice)
}

func (d *digest) sarifRules() ([]sarifRule, map[string]int) {
	rules, indexes := []sarifRule{}, map[string]int{}
	add := func(rule sarifRule) {
		if _, seen := indexes[rule.ID]; !seen {
			indexes[rule.ID] = len(rules)
			rules = append(rules, rule)
		}
	}
	for _, rule := range d.rules {
		add(newSarifRule(rule.ID, rule.Summary, "", rule.Advice))
	}
	for _, c := range d.causes {
		add(sarifRuleOf(c.Code))
	}
	return rules, indexes
}

// sarifGapCodes describes the codes that the notifications have.
func sarifGapCodes(notifications []sarifNotification) (described []sarifRule) {
	for _, notification := range notifications {
		id := notification.Descriptor.ID
		if id != "" && !slices.ContainsFunc(described, func(rule sarifRule) bool { return rule.ID == id }) {
			described = append(described, sarifRuleOf(finding.Code(id)))
		}
	}
	return described
}

func (d *digest) sarifNotifications() []sarifNotification {
	notifications := []sarifNotification{}
	for _, c := range d.clusters {
		if c.Error != "" {
			notifications = append(notifications, sarifNotification{
				Level: "error", Descriptor: sarifDescriptor{string(finding.ClusterUnavailable)},
				Message: sarifMessage(Plain("Not checked: cluster " + c.Name + ": " + c.Error)),
			})
		}
	}
	for _, gap := range gapsOf(d.checkedClusters()) {
		notification := sarifNotification{Level: "note", Message: sarifMessage("Not checked: " + gap.Text)}
		notification.Descriptor.ID = gap.Code
		if gap.Doubts {
			notification.Level = "warning"
		}
		if gap.Location.File != "" {
			locations := d.sarifLocations(d.clusters[0], finding.Object{}, gap.Location)
			notification.Locations = locations[:]
		}
		notifications = append(notifications, notification)
	}
	for _, note := range notesOf(d.clusters) {
		notifications = append(notifications, sarifNotification{Level: "note", Message: sarifMessage(note)})
	}
	return notifications
}

func sarifLevel(severity finding.Severity) string {
	if severity == finding.Info {
		return "note"
	}
	return string(severity)
}

func (d *digest) sarifResults() iter.Seq[sarifResult] {
	hasBaseline := slices.ContainsFunc(d.causes, func(c *cause) bool { return c.Suppressed.By == finding.ByBaseline })
	return func(yield func(sarifResult) bool) {
		for _, c := range d.causes {
			for _, subject := range c.subjects() {
				if !yield(d.sarifFinding(c, subject, hasBaseline)) {
					return
				}
			}
		}
		for _, rule := range d.rules {
			for result := range rule.Results {
				sum := sha256.Sum256([]byte(rule.ID + "\x00" + result.Object.String() + "\x00" + result.Message))
				if !yield(sarifResult{
					Rule: Plain(rule.ID), Level: sarifLevel(result.Severity),
					Message:      sarifMessage(Plain(result.Object.String() + ": " + result.Message)),
					Locations:    d.sarifLocations(d.clusters[0], result.Object, finding.Location{}),
					Fingerprints: map[string]string{fingerprintName: hex.EncodeToString(sum[:12])},
				}) {
					return
				}
			}
		}
	}
}

func (d *digest) sarifFinding(c *cause, s *subject, hasBaseline bool) sarifResult {
	result := sarifResult{
		Rule: Plain(string(c.Code)), Level: sarifLevel(c.Severity), Message: sarifMessage(d.accountOf(c, s)),
		Locations: d.sarifLocations(s.cluster, s.Object, s.Location), Fingerprints: map[string]string{fingerprintName: s.Fingerprint},
	}
	result.Properties.Clusters = namesOf(s.clusters)
	switch {
	case c.Suppressed.By == finding.ByIgnore:
		result.Suppressions = []sarifSuppression{{"external", Plain(c.Suppressed.Reason)}}
	case c.Suppressed.By == finding.ByBaseline:
		result.BaselineState = "unchanged"
	case hasBaseline:
		result.BaselineState = "new"
	}
	return result
}

// sarifLocations gives an object that is in no file the path CLUSTER/NAMESPACE/KIND/NAME, since GitHub refuses a
// result that has none.
func (d *digest) sarifLocations(c *finding.Cluster, object finding.Object, at finding.Location) (locations [1]sarifLocation) {
	location := &locations[0]
	file := d.path(at.File)
	address := url.URL{Path: filepath.ToSlash(file)}
	if filepath.IsAbs(file) {
		address.Scheme, address.Path = "file", path.Join("/", address.Path)
	} else if file == "" {
		address.Path = path.Join("/", cmp.Or(c.Name, "cluster"), object.Namespace, object.Kind, object.Name)[1:]
	}
	location.Physical.Artifact.URI, location.Physical.Region.StartLine = address.String(), max(at.Line, 1)
	if object != (finding.Object{}) {
		location.Logical = []sarifLogicalLocation{{Plain(object.Name), Plain(object.String()), "resource"}}
	}
	return locations
}
