package kyverno

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/parser"
	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/policy"
)

// needs is what a rule reads besides the object. It goes by the rule's text, and errs towards "may".
type needs struct {
	// obstacle says why it cannot be evaluated offline, or is "". The command is never given such a rule, and so
	// has no cause to use the network.
	obstacle string
	// user means that it depends on who asks, and sparesUsers that it excludes some.
	user, sparesUsers bool
	// operation means that it may judge an update otherwise than a creation.
	operation bool
	old       bool
	// namespaceLabels means that it selects namespaces by more than their names.
	namespaceLabels bool
	// secretValues means that it may read the data of a Secret.
	secretValues bool
	fields       redact.Reader
}

const (
	verifiesSignatures = "it verifies signatures, which needs the registry"
	callsCluster       = "it calls the cluster's API"
	callsService       = "it calls a service over HTTP"
	callsRegistry      = "it reads images from their registry"
	readsGlobalContext = "it reads a GlobalContextEntry"
)

var patterns = sync.OnceValue(func() (p struct{ user, data, absent, images, external *regexp.Regexp }) {
	p.user = regexp.MustCompile(`\buserInfo\b|request\.(roles|clusterRoles)\b|[^.\w"]serviceAccountName(space)?\b`)
	// A rule that takes the object as a whole may read anything in it.
	p.data = regexp.MustCompile(`\b(data|stringData)\b|\b(object|oldObject)\b\s*[^\s.\w]|\b(object|oldObject)\.\*`)
	p.absent = regexp.MustCompile(`\brequest\.(name|kind|resource|requestKind|requestResource|uid|options)\b`)
	p.images = regexp.MustCompile(`\bimages\.`)
	p.external = regexp.MustCompile(`\bis_external_url\b`)
	return p
})

// commonNeeds reads a classic rule, the spec of a CEL policy, or that of an exception.
func commonNeeds(content gjson.Result) (n needs) {
	text := content.Raw
	n.fields = redact.Reads(text)
	n.user = patterns().user.MatchString(text)
	n.old = strings.Contains(text, "oldObject")
	n.secretValues = patterns().data.MatchString(text)
	n.operation = n.old || strings.Contains(text, ".operation")
	n.namespaceLabels = strings.Contains(text, "namespaceObject")
	walk(content, func(key string, value gjson.Result) {
		switch key {
		case "operations":
			n.operation = n.operation || strings.Contains(value.Raw, "CREATE") != strings.Contains(value.Raw, "UPDATE")
		case "namespaceSelector":
			var selector metav1.LabelSelector
			byName := json.Unmarshal([]byte(value.Raw), &selector) == nil && policy.SelectsByNameAlone(&selector)
			n.namespaceLabels = n.namespaceLabels || !byName
		}
	})
	return n
}

func namesUsers(filters gjson.Result) (found bool) {
	walk(filters, func(key string, value gjson.Result) {
		found = found || (key == "roles" || key == "clusterRoles" || key == "subjects") && len(value.Array()) > 0
	})
	return found
}

const redactedPolicy = "the snapshot does not keep all of it; run this on the live cluster"

func classicNeeds(rule gjson.Result, policyContext policyContext) needs {
	n := commonNeeds(rule)
	n.user, n.sparesUsers = n.user || namesUsers(rule.Get("match")), namesUsers(rule.Get("exclude"))
	walk(rule, func(key string, value gjson.Result) {
		if key == "context" && value.IsArray() {
			for _, entry := range value.Array() {
				n.obstacle = cmp.Or(n.obstacle, contextObstacle(entry))
			}
		}
	})
	// A message decides nothing, and neither does a value that a patch only sets.
	deciding := strings.Replace(rule.Raw, rule.Get("validate.message").Raw, "", 1)
	unpatched := strings.Replace(deciding, rule.Get("mutate.patchStrategicMerge").Raw, "", 1)
	inCEL := rule.Get("validate.cel")
	switch absent := patterns().absent.FindString(deciding); {
	case n.obstacle != "":
	case rule.Get("validate.manifests").Exists():
		n.obstacle = "it verifies the signature of the manifest"
	case patterns().external.MatchString(rule.Raw):
		n.obstacle = "it looks up a name in DNS"
	case inCEL.Get("paramKind").Exists():
		n.obstacle = "it takes parameters from the cluster"
	case strings.Contains(inCEL.Raw, "namespaceObject"):
		n.obstacle = "it reads namespaceObject, which the kyverno command leaves empty"
	case redact.In([]byte(unpatched)):
		n.obstacle = redactedPolicy
	case inCEL.Exists():
		n.obstacle = expressionObstacle(rule)
	case absent != "":
		n.obstacle = "it reads " + absent + ", which the kyverno command leaves empty"
	case policyContext.ownRegistry && patterns().images.MatchString(deciding):
		n.obstacle = "it reads images' registries, and the kyverno command cannot be given Kyverno's defaultRegistry"
	}
	return n
}

func contextObstacle(entry gjson.Result) string {
	switch {
	case entry.Get("apiCall.service").Exists():
		return callsService
	case entry.Get("apiCall").Exists():
		return callsCluster
	case entry.Get("imageRegistry").Exists():
		return callsRegistry
	case entry.Get("globalReference").Exists():
		return readsGlobalContext
	case entry.Get("configMap").Exists():
		return "it reads ConfigMap " + entry.Get("configMap.name").Str + ", whose data is not known"
	case !entry.Get("variable").Exists():
		return "its context has an entry of an unknown sort"
	}
	return ""
}

func celNeeds(spec gjson.Result) needs {
	n := commonNeeds(spec)
	if n.obstacle = expressionObstacle(spec); redact.In([]byte(spec.Raw)) {
		n.obstacle = redactedPolicy
	}
	return n
}

// libraries are the names through which Kyverno's CEL reaches beyond the request.
var libraries = map[string]string{
	"resource": callsCluster, "http": callsService, "globalContext": readsGlobalContext, "generator": callsCluster,
	"authorizer": "it asks the cluster's authorizer",
}

var celParser = sync.OnceValues(func() (*parser.Parser, error) {
	return parser.NewParser(parser.EnableOptionalSyntax(true), parser.EnableIdentEscapeSyntax(true))
})

func expressionObstacle(content gjson.Result) (obstacle string) {
	walk(content, func(key string, value gjson.Result) {
		if value.Type == gjson.String && value.Str != "" && (key == "expression" || strings.HasSuffix(key, "Expression")) {
			obstacle = cmp.Or(obstacle, reachOf(value.Str))
		}
	})
	return obstacle
}

// reachOf says what an expression needs beyond the request. Macros are left as the calls that they look like.
func reachOf(expression string) (obstacle string) {
	p, err := celParser()
	if err != nil {
		return err.Error()
	}
	parsed, issues := p.Parse(common.NewTextSource(expression))
	if found := issues.GetErrors(); len(found) > 0 {
		return "one of its expressions does not parse: " + found[0].Message
	}
	// "resource" is also a natural name for a loop's variable.
	loopsOverResources := false
	ast.PreOrderVisit(parsed.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		switch e.Kind() {
		case ast.IdentKind:
			if name := strings.TrimPrefix(e.AsIdent(), "."); name != "resource" || !loopsOverResources {
				obstacle = cmp.Or(obstacle, libraries[name])
			}
		case ast.CallKind:
			call := e.AsCall()
			isMacro := slices.Contains([]string{"all", "exists", "exists_one", "map", "filter"}, call.FunctionName())
			isRequest := slices.Contains([]string{"get", "list", "post"}, strings.ToLower(call.FunctionName()))
			if strings.EqualFold(call.FunctionName(), "GetMetadata") {
				obstacle = cmp.Or(obstacle, callsRegistry)
			} else if isMacro && len(call.Args()) > 1 {
				loopsOverResources = loopsOverResources || call.Args()[0].AsIdent() == "resource"
			} else if isRequest && call.IsMemberFunction() && call.Target().AsIdent() == "resource" {
				obstacle = cmp.Or(obstacle, callsCluster)
			}
		}
	}))
	return obstacle
}
