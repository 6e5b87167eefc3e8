package cis

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"
	"unique"

	"github.com/willrun/willrun/internal/credential"
)

// control is one recommendation of a benchmark. Thousands of nodes repeat its text, which is held once.
type control struct{ benchmark, id, title, remediation string }

// state is kube-bench's word for how a control came out.
type state string

const (
	pass state = "PASS"
	fail state = "FAIL"
	// warn is for a control that is manual, or fails and is not scored.
	warn state = "WARN"
	info state = "INFO"
)

// controlResult holds nothing of what the audit has read on the node, which may be a credential in a command line.
type controlResult struct {
	control unique.Handle[control]
	state   state
	// auditFailed marks a control whose audit command ended in an error.
	auditFailed bool
	// lacksProgram marks one whose command could not run at all, so that nothing is known of the setting.
	lacksProgram bool
}

// section is the result of one target on one node.
type section struct {
	target, benchmark, source string
	time                      time.Time
	results                   []controlResult
}

// benchSection is kube-bench's check.Controls.
type benchSection struct {
	Version string `json:"version"`
	Type    string `json:"node_type"`
	Groups  []struct {
		Checks []struct {
			ID          string `json:"test_number"`
			Title       string `json:"test_desc"`
			Remediation string `json:"remediation"`
			State       state  `json:"status"`
			Reason      string `json:"reason"`
		} `json:"results"`
	} `json:"tests"`
	Failed *int `json:"total_fail"`
}

// benchDocument is one section, as old releases print them in a row, or all of them with their totals.
type benchDocument struct {
	benchSection
	Controls []benchSection
}

var (
	documentStart = regexp.MustCompile(`(\[\s*)?\{\s*"(Controls|Totals|id|version|detected_version)"\s*:`)
	textOutput    = regexp.MustCompile(`(?m)^(\x1b\[\d+m)?\[(PASS|FAIL|WARN)\] `)

	errEmpty  = errors.New("is empty")
	errCutOff = errors.New("is cut off")
)

// readKubeBench finds kube-bench's JSON among the other lines of a log. Its errors read on from the log's name.
func readKubeBench(log []byte) (sections []section, err error) {
	if len(bytes.TrimSpace(log)) == 0 {
		return nil, errEmpty
	}
	for rest := log; len(rest) > 0; {
		start := len(rest)
		if at := documentStart.FindIndex(rest); at != nil {
			start = at[0]
		}
		// A log that was rotated has lost its beginning, and the sections after that would pass for the whole.
		if outside := rest[:start]; bytes.Contains(outside, []byte(`"test_number"`)) || bytes.Contains(outside, []byte(`"total_`)) {
			return nil, errCutOff
		}
		if rest = rest[start:]; len(rest) == 0 {
			break
		}
		written, length, err := decodeSections(rest)
		if err != nil {
			return nil, err
		}
		for _, w := range written {
			if s, err := w.read(); err != nil {
				return nil, err
			} else if len(s.results) > 0 {
				sections = append(sections, s)
			}
		}
		// What follows a whole document on its line shows that it was part of a larger one.
		if rest = bytes.TrimLeft(rest[length:], " \t"); len(rest) > 0 && (rest[0] == ',' || rest[0] == ']') {
			return nil, errCutOff
		}
	}
	if len(sections) == 0 {
		return nil, whyNoResult(log)
	}
	return sections, nil
}

func decodeSections(text []byte) (sections []benchSection, length int, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if text[0] == '[' {
		err = decoder.Decode(&sections)
	} else {
		var document benchDocument
		err = decoder.Decode(&document)
		sections = append(document.Controls, document.benchSection)
	}
	var syntax *json.SyntaxError
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.As(err, &syntax) &&
		bytes.ContainsAny(text[max(syntax.Offset-1, 0):syntax.Offset], "\r\n"):
		return nil, 0, errCutOff
	case syntax != nil:
		return nil, 0, fmt.Errorf("%w or damaged: %w", errCutOff, err)
	case err != nil:
		return nil, 0, errors.New("has JSON that is not laid out as kube-bench's")
	}
	return sections, int(decoder.InputOffset()), nil
}

// missingProgram matches what a shell says of a program that it does not find.
var missingProgram = regexp.MustCompile(`\bsh: [^"]*: (command )?not found|exit status 127$`)

func (w benchSection) read() (section, error) {
	s, failed := section{target: w.Type, benchmark: w.Version}, 0
	for _, group := range w.Groups {
		for _, check := range group.Checks {
			switch check.State {
			case fail:
				failed++
			case pass, warn, info:
			default:
				return s, fmt.Errorf("gives control %.20s the unknown status %.20q", check.ID, check.State)
			}
			o := controlResult{
				control: unique.Make(control{w.Version, check.ID, check.Title, strings.TrimSpace(check.Remediation)}),
				state:   check.State, auditFailed: strings.HasPrefix(check.Reason, "failed to run"),
			}
			if o.state == fail && o.auditFailed && missingProgram.MatchString(check.Reason) {
				o.state, o.lacksProgram = warn, true
			}
			s.results = append(s.results, o)
		}
	}
	if w.Failed != nil && *w.Failed != failed {
		return s, fmt.Errorf("counts %d failed controls in its total and lists %d", *w.Failed, failed)
	}
	return s, nil
}

func whyNoResult(log []byte) error {
	last := lastLine(log)
	switch {
	case textOutput.Match(log):
		return errors.New("is kube-bench's text; run it with --json")
	case documentStart.Match(log):
		return errors.New("lists no control")
	case strings.HasPrefix(last, "{") || last == "[" || strings.HasPrefix(last, "[{"):
		if !json.Valid([]byte(last)) {
			return errCutOff
		}
	}
	return fmt.Errorf("holds no kube-bench result, and ends in %.120q", credential.Hide(last))
}

func lastLine(log []byte) string {
	log = bytes.TrimSpace(log)
	return string(log[bytes.LastIndexByte(log, '\n')+1:])
}
