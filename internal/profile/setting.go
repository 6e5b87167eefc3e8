package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// SettingError is a setting that the operator cannot decode.
type SettingError struct {
	// Written says where the setting is, and Value names its Helm value.
	Written, Value string
	Problem        string
	Advice         string
}

func (e *SettingError) Error() string { return e.Written + " " + e.Problem }

var jsonSettings = map[string]func() any{
	"affinity":           func() any { return &corev1.Affinity{} },
	"podSecurityContext": func() any { return &corev1.PodSecurityContext{} },
	"securityContext":    func() any { return &corev1.SecurityContext{} },
	"stringMap":          func() any { return &map[string]string{} },
	"tolerations":        func() any { return &[]corev1.Toleration{} },
	"volumeMounts":       func() any { return &[]corev1.VolumeMount{} },
	"volumes":            func() any { return &[]corev1.Volume{} },
}

func (setting Setting) decode(s *scope) (any, error) {
	r := reading{scope: s}
	text := r.text(setting.Text)
	if r.err != nil || strings.TrimSpace(text) == "" {
		return nil, r.err
	}
	value, failure := decodeAs(setting.As, text)
	if failure == nil {
		return value, nil
	}
	if failure.Written, failure.Value = r.text(setting.Written), r.text(setting.Value); r.err != nil {
		return nil, r.err
	}
	return nil, failure
}

func decodeAs(form, text string) (any, *SettingError) {
	switch form {
	case "quantity":
		if _, err := resource.ParseQuantity(text); err != nil {
			return nil, &SettingError{Problem: fmt.Sprintf("is %q, which is no quantity", text), Advice: "Write it as in 100m or 512Mi."}
		}
		return text, nil
	case "pairs":
		pairs := map[string]any{}
		for pair := range strings.SplitSeq(text, ",") {
			key, value, _ := strings.Cut(pair, "=")
			if strings.Count(pair, "=") != 1 {
				return nil, &SettingError{
					Problem: "is not a list of key=value pairs",
					Advice:  "Write it as one string, key=value,key=value, with one = in each pair.",
				}
			}
			pairs[key] = value
		}
		return pairs, nil
	}
	// Operators use encoding/json, which overlooks unknown keys and the case of known ones.
	typed := jsonSettings[form]()
	err := json.Unmarshal([]byte(text), typed)
	var value any
	if err == nil {
		value, err = asJSON(typed)
	}
	if err != nil {
		return nil, explainJSON(err)
	}
	return value, nil
}

func explainJSON(err error) *SettingError {
	var mismatch *json.UnmarshalTypeError
	if !errors.As(err, &mismatch) {
		return &SettingError{Problem: "does not decode: " + err.Error(), Advice: "Correct it."}
	}
	failure := &SettingError{
		Problem: fmt.Sprintf("has a JSON %s where the operator needs a %s",
			mismatch.Value, mismatch.Type), Advice: "Give it the type that the operator needs.",
	}
	switch {
	case mismatch.Field != "" && mismatch.Type.String() == "string":
		failure.Problem += ", at " + mismatch.Field
		failure.Advice = "Put that part in quotes; on a command line use --set-string, and in an Argo CD parameter forceString: true."
	case mismatch.Field != "":
		failure.Problem += ", at " + mismatch.Field
	case mismatch.Value == "string":
		failure.Advice = "Write it as YAML, in a values file or under an Application's helm.values. --set and Argo CD's parameters " +
			"pass JSON on as a string."
	}
	return failure
}

// settingErrors splits an error into the settings that do not decode, and any other cause.
func settingErrors(err error) (settings []*SettingError, other error) {
	switch cause := err.(type) { //nolint:errorlint // It walks the tree itself, to find every cause.
	case *SettingError:
		return []*SettingError{cause}, nil
	case interface{ Unwrap() []error }:
		for _, inner := range cause.Unwrap() {
			found, rest := settingErrors(inner)
			other = errors.Join(other, rest)
			settings = append(settings, slices.DeleteFunc(found, func(e *SettingError) bool { return slices.Contains(settings, e) })...)
		}
		return settings, other
	case interface{ Unwrap() error }:
		if settings, other = settingErrors(cause.Unwrap()); len(settings) > 0 {
			return settings, other
		}
	}
	return nil, err
}
