package profiletest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/profile"
)

// Runner runs examples with a set of profiles.
type Runner struct {
	profiles *profile.Set
	table    func() redact.Table
}

// NewRunner takes a set that has the profiles whose examples are to be run.
func NewRunner(profiles *profile.Set) *Runner {
	return &Runner{profiles, sync.OnceValue(func() redact.Table {
		_, reads, _ := profiles.Kept()
		return redact.Compile(reads...)
	})}
}

// Outcome is that of one example, or of a rule that has none.
type Outcome struct {
	// Name is that of the rule or the pods, and Line that of the example.
	Name string
	Line int
	// Said is what the failing situation gave, and Err why the example does not hold.
	Said string
	Err  error
}

// Run runs the examples in a file, which need not exist.
func (r *Runner) Run(ctx context.Context, p profile.Profile, file string) (outcomes []Outcome, err error) {
	all := &examples{}
	if _, err := os.Stat(file); !errors.Is(err, fs.ErrNotExist) {
		if all, err = readExamples(file); err != nil {
			return nil, err
		}
	}
	for _, e := range all.Examples {
		outcome := Outcome{Name: e.Rule + e.Pods, Line: e.Fails.line}
		outcome.Said, outcome.Err = r.run(ctx, p, all, e)
		outcomes = append(outcomes, outcome)
	}
	needs := func(wanted example) {
		if !slices.ContainsFunc(all.Examples, func(e example) bool { return e.Rule == wanted.Rule && e.Pods == wanted.Pods }) {
			outcomes = append(outcomes, Outcome{Name: wanted.Rule + wanted.Pods, Err: errors.New("it has no example")})
		}
	}
	switch p := p.(type) {
	case *profile.Operator:
		for _, rule := range p.Rules {
			needs(example{Rule: rule.Name})
		}
		for _, pods := range p.Pods {
			needs(example{Pods: pods.Name})
		}
	case *profile.Platform:
		for _, rule := range p.Rules {
			needs(example{Rule: rule.Name})
		}
	}
	return outcomes, ctx.Err()
}

// verdict is what one situation gives for the rule or the pods of an example.
type verdict struct {
	findings []finding.Finding
	gaps     []finding.Gap
}

func (v verdict) String() string {
	var lines []string
	for _, found := range v.findings {
		lines = append(lines, fmt.Sprintf("%s: %s: %s", found.Severity, found.Object, found.Message))
	}
	for _, gap := range v.gaps {
		lines = append(lines, fmt.Sprintf("not checked: %s: %s", gap.What, gap.Why))
	}
	return strings.Join(lines, "; ")
}

func (r *Runner) run(ctx context.Context, p profile.Profile, all *examples, e example) (said string, err error) {
	group, plain := "", (*profile.AddonRule)(nil)
	if operator, isOperator := p.(*profile.Operator); isOperator {
		if at := slices.IndexFunc(operator.Rules, func(rule profile.AddonRule) bool { return rule.Name == e.Rule }); at >= 0 {
			plain = &operator.Rules[at]
		}
		group = operator.Group
	}
	for i, last := range []layer{e.Fails, e.Passes} {
		side, fails := []string{"fails", "passes"}[i], i == 0
		situation, err := all.situation(e, last)
		h := &hearing{rule: p.About().Name + "/" + e.Rule, table: r.table}
		if err == nil {
			h.scene, err = sceneOf(situation, group)
		}
		if err == nil {
			h.profiles, err = r.profiles.On(h.platforms)
		}
		var got verdict
		if err == nil && plain != nil {
			got, err = h.judge(h.installed, h.input, false)
		} else if err == nil {
			got, err = h.check(ctx, e.Pods)
		}
		if fails {
			said = got.String()
		}
		switch {
		case err != nil:
		case fails && got.findings == nil:
			err = errors.New(strings.TrimSuffix("it gives no finding; "+said, "; "))
		case !fails && got.findings != nil:
			err = errors.New("it gives " + got.String())
		case fails && !strings.Contains(said, e.Says):
			err = fmt.Errorf("it does not say %q, but %s", e.Says, said)
		case plain != nil:
			err = errors.Join(h.onSnapshots(plain), h.mends(plain, got))
		}
		if err != nil {
			return said, fmt.Errorf("%s: %w", side, err)
		}
	}
	return said, nil
}
