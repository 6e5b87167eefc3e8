package nodepool

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// What labels say of an instance type. No cloud is asked, so this is all that is known of an empty pool's machines.

// aws returns a label as Karpenter's provider for AWS and as EKS Auto Mode spell it.
func aws(name string) []string {
	return []string{"karpenter.k8s.aws/" + name, "eks.amazonaws.com/" + name}
}

// onAny returns the requirements on any of the labels, which mean the same.
func (all requirements) onAny(keys ...string) (found requirements) {
	for _, key := range keys {
		found = append(found, about(all, key)...)
	}
	return found
}

// awsType splits a name such as m6g.2xlarge into family, category, generation and size.
var awsType = regexp.MustCompile(`^(([a-z]+)(\d+)[a-z0-9-]*)\.([a-z0-9-]+)$`)

// typeConflicts finds a pod that names instance types, all of which the pool rules out by family, category, generation or size.
func typeConflicts(own, wanted requirements) []string {
	needs := about(wanted, corev1.LabelInstanceTypeStable)
	types, _ := needs.listed()
	var against requirements
	for _, name := range types {
		parts, before := awsType.FindStringSubmatch(name), len(against)
		for i, label := range []string{"instance-family", "instance-category", "instance-generation", "instance-size"} {
			if rules := own.onAny(aws(label)...); parts != nil && !rules.allow(parts[i+1]) {
				against = append(against, rules...)
				break
			}
		}
		if len(against) == before {
			return nil
		}
	}
	if len(against) == 0 {
		return nil
	}
	return []string{conflict(needs, against)}
}

// span is a range of whole numbers.
type span struct{ least, most int64 }

const unbounded = math.MaxInt32

var anyAmount = span{0, unbounded}

func (s span) within(other span) span {
	return span{max(s.least, other.least), min(s.most, other.most)}
}

// spanOf returns the range of the values that requirements list, by a measure that may not know them all.
func (all requirements) spanOf(measure func(string) span) span {
	values, _ := all.listed()
	if len(values) == 0 {
		return anyAmount
	}
	total := span{unbounded, 0}
	for _, value := range values {
		one := measure(value)
		total = span{min(total.least, one.least), max(total.most, one.most)}
	}
	return total
}

// numbers returns the range that requirements leave to a label that holds a number.
func (all requirements) numbers() span {
	total := all.spanOf(func(value string) span {
		if number, err := strconv.ParseInt(value, 10, 32); err == nil {
			return span{number, number}
		}
		return anyAmount
	})
	for _, r := range all {
		if edge, bounded := edgeOf(r); bounded && (r.Operator == corev1.NodeSelectorOpGt || r.Operator == atLeast) {
			total = total.within(span{min(edge, unbounded), unbounded})
		} else if bounded {
			total = total.within(span{0, edge})
		}
	}
	return total
}

// coresOfSize reads one of AWS's sizes: an xlarge has 4 vCPUs.
func coresOfSize(size string) span {
	multiple, isLarge := strings.CutSuffix(size, "xlarge")
	times, err := strconv.ParseInt(multiple, 10, 16)
	switch {
	case slices.Contains([]string{"nano", "micro", "small", "medium"}, size):
		return span{1, 2}
	case size == "large":
		return span{2, 2}
	case size == "xlarge":
		return span{4, 4}
	case isLarge && err == nil:
		return span{4 * times, 4 * times}
	}
	return anyAmount
}

// irregular are the families whose sizes do not follow coresOfSize.
var irregular = regexp.MustCompile(`^(c1|c4|d2|m2|hpc.*)$`)

func coresOfType(name string) span {
	if parts := awsType.FindStringSubmatch(name); parts != nil && !irregular.MatchString(parts[1]) {
		return coresOfSize(parts[4])
	}
	return anyAmount
}

func (all requirements) cores() span {
	return all.onAny(append(aws("instance-cpu"), "karpenter.azure.com/sku-cpu")...).numbers().
		within(all.onAny(aws("instance-size")...).spanOf(coresOfSize)).
		within(about(all, corev1.LabelInstanceTypeStable).spanOf(coresOfType))
}

func (all requirements) mebibytes() span {
	return all.onAny(append(aws("instance-memory"), "karpenter.azure.com/sku-memory")...).numbers()
}

// namesTypes reports whether the requirements list instance types, whose sizes may then be any.
func (all requirements) namesTypes() bool {
	_, listed := all.onAny(corev1.LabelInstanceTypeStable, "karpenter.azure.com/sku-name").listed()
	return listed
}

// tiny reports whether the requirements list only AWS's sizes that have less than 2 GiB a core.
func (all requirements) tiny() bool {
	names, _ := all.onAny(append(aws("instance-size"), corev1.LabelInstanceTypeStable)...).listed()
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !tinySize.MatchString(name) })
}

var tinySize = regexp.MustCompile(`(^|\.)(nano|micro|small)$`)

// gpuType matches the start of the category, family or name of a type with GPUs: g and p on AWS, N on Azure.
var gpuType = regexp.MustCompile(`^(g|p|N|Standard_N)`)

// gpus reports whether the requirements ask for machines with GPUs, and whether they rule those out.
func (all requirements) gpus() (asked, excluded bool) {
	for _, r := range all {
		if strings.Contains(r.Key, "-gpu-") && setByCloud(r.Key) {
			asked, excluded = asked || !allows(r, absent), excluded || r.Operator == corev1.NodeSelectorOpDoesNotExist
		}
	}
	families := slices.Concat(aws("instance-category"), aws("instance-family"))
	for _, key := range append(families, "karpenter.azure.com/sku-family", corev1.LabelInstanceTypeStable) {
		values, listed := about(all, key).listed()
		foreign := key == corev1.LabelInstanceTypeStable && slices.ContainsFunc(values, func(name string) bool {
			return !awsType.MatchString(name) && !strings.HasPrefix(name, "Standard_")
		})
		if listed && !foreign {
			some := slices.ContainsFunc(values, gpuType.MatchString)
			asked, excluded = asked || some, excluded || !some
		}
	}
	return asked && !excluded, excluded
}
