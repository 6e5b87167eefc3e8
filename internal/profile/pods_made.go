package profile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

const (
	// numberMark stands for a workload's number where an item of pods has a count.
	numberMark   = "<number>"
	mostNumbered = 200
)

// Installed returns the workloads of the cluster that run an operator.
func (s *Set) Installed(v *View, operator *Operator) []*Instance {
	instances := operator.installed(v)
	for _, instance := range instances {
		instance.set = s
	}
	return instances
}

// ClaimNamed returns one of the Claims, or nil.
func (p *Prediction) ClaimNamed(name string) *corev1.PersistentVolumeClaim {
	if at := slices.IndexFunc(p.Claims, func(claim *corev1.PersistentVolumeClaim) bool { return claim.Name == name }); at >= 0 {
		return p.Claims[at]
	}
	return nil
}

// numbers returns those of the workloads that exist, and then new ones. After a failover an operator's numbers have holes.
func (t *trial) numbers(made map[string]any, count int64) (numbers []int, err error) {
	if count > mostNumbered {
		return nil, fmt.Errorf("it asks for %d workloads, and %d is the most that are predicted", count, mostNumbered)
	}
	name := nameIn(made)
	pattern := regexp.MustCompile("^" + strings.Replace(regexp.QuoteMeta(name.Name), numberMark, `(\d{1,6})`, 1) + "$")
	for _, workload := range t.view.objects(workloadKinds[name.Kind], name.Namespace) {
		isOwned := false
		for _, owner := range workload.GetOwnerReferences() {
			isOwned = isOwned || !strings.HasPrefix(owner.APIVersion, "apps/")
		}
		if match := pattern.FindStringSubmatch(workload.GetName()); len(match) > 1 && isOwned {
			number, _ := strconv.Atoi(match[1])
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	for next := slices.Max(append(numbers, 0)) + 1; int64(len(numbers)) < count; next++ {
		numbers = append(numbers, next)
	}
	return numbers[:max(0, count)], nil
}

// with returns the prediction with its workload, and with the claims that stand in the workload's content.
func (p Prediction) with(made map[string]any, number int, source manifest.Source) (*Prediction, error) {
	text, err := toJSON(made)
	if err != nil {
		return nil, err
	}
	// The encoder has escaped the brackets.
	mark, _ := toJSON(numberMark)
	data := bytes.ReplaceAll([]byte(text), []byte(strings.Trim(mark, `"`)), []byte(strconv.Itoa(number)))
	var content map[string]any
	if err := kube.ConvertJSON(json.RawMessage(data), &content); err != nil {
		return nil, err
	} else if err := kube.ConvertJSON(content["claims"], &p.Claims); err != nil {
		return nil, fmt.Errorf("%s: its claims: %w", source, err)
	}
	p.Claims = slices.DeleteFunc(p.Claims, func(claim *corev1.PersistentVolumeClaim) bool { return claim == nil })
	delete(content, "claims")
	p.Object, err = manifest.FromContent(content, source)
	return &p, err
}
