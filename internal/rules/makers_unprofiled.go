package rules

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/access"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile/wiring"
)

// makerSearch looks through the input for what no profile describes, and yet names the missing object as something that it writes.
type makerSearch struct {
	view    *View
	missing cluster.ID
	// exists is set if only a key is missing.
	exists  bool
	mention *regexp.Regexp
	input   []Sent
	// authorizer is nil until it is needed.
	authorizer *access.Authorizer
}

func newMakerSearch(v *View, missing cluster.ID, exists bool) *makerSearch {
	return &makerSearch{
		view: v, missing: missing, exists: exists, input: v.input.Objects(),
		mention: regexp.MustCompile(`(^|[^\w.-]|\\n)` + regexp.QuoteMeta(missing.Name) + `($|[^\w.-])`),
	}
}

func (s *makerSearch) mentions(text string) bool {
	return strings.Contains(text, s.missing.Name) && s.mention.MatchString(text)
}

// find leaves out the pods that wait for the object, and anything that the installer sends only after it has waited for them.
func (s *makerSearch) find(waiting cluster.ID) (best maker) {
	graph := s.view.Wiring()
	own, _ := graph.Sent(waiting)
	for _, sent := range s.input {
		if best.evidence == makesIt {
			break
		} else if sent.ID == waiting {
			if s.startsWithout(sent) && s.evidenceOfPods(sent, true) == makesIt {
				return maker{evidence: makesIt, by: sent.Name().String()}
			}
			continue
		}
		switch found := s.evidenceOf(sent, sent.Application == own.Application); {
		case found <= best.evidence:
		case !graph.ComesTooLate(sent.ID, waiting):
			best = maker{evidence: found, by: sent.Name().String()}
		case found == makesIt && best.by == "":
			best = tooLate(sent.Name().String())
		}
	}
	if best.evidence == makesIt || s.exists {
		return best
	}
	if original, certain := graph.CopiedFrom(s.missing); certain {
		return maker{evidence: makesIt, by: "a copy of " + original.String()}
	} else if original.Name != "" {
		return maker{evidence: mayMakeIt, by: "the controller that copies " + original.String()}
	}
	if best.evidence == mayMakeIt && graph.Misspelt(s.missing) != "" {
		return maker{} // A slip explains it better than a guess.
	}
	return best
}

// startsWithout reports whether a workload has init containers that run without the missing object, so that they can make it.
func (s *makerSearch) startsWithout(workload Sent) bool {
	spec := workload.PodSpec()
	return spec.Get("initContainers.0").Exists() && !s.mentions(spec.Get("[volumes,initContainers.#.env,initContainers.#.envFrom]").Raw)
}

func (s *makerSearch) evidenceOf(object Sent, sameApplication bool) evidence {
	text := func(path string) string { return gjson.GetBytes(object.Written.JSON, path).Raw }
	switch id := object.ID; {
	case id == s.missing:
		return evidenceIf(fillers.MatchString(text("metadata.[annotations,labels]")))
	case MakesPods(id):
		return s.evidenceOfPods(object, sameApplication)
	case id.Namespace != "" && id.Namespace != s.missing.Namespace:
		return noEvidence
	case kube.IsBuiltInGroup(id.Group):
		return evidenceIf(id.Kind == "Service" && strings.Contains(string(object.Written.JSON), "serving-cert-secret-name") &&
			object.Written.Annotation("service.beta.openshift.io/serving-cert-secret-name") == s.missing.Name)
	case wiring.OnlyReads(id.GroupKind) || s.view.Wiring().KnowsProducts(id.GroupKind, s.missing.GroupKind):
		return noEvidence
	}
	return s.evidenceOfResource(object.Origin)
}

func evidenceIf(names bool) evidence {
	if names {
		return makesIt
	}
	return noEvidence
}

var (
	// fillers are words in the annotations with which a controller is asked to fill a ConfigMap or Secret.
	fillers = regexp.MustCompile(`"[^"]*(inject|replicat|reflect|generat)[^"]*":`)
	// makingKind is in the names of kinds that exist to make a Secret or ConfigMap.
	makingKind = regexp.MustCompile(`(Secrets?|Certificate|Password|Credentials?|Item|Bundle|ConfigMap|Claim|Token|Keys?|Sync)$`)
	// writtenField and readField are in the path of a field that names what is written, and what is only read.
	writtenField = regexp.MustCompile(`(?i)write|publish|output|target|destination|generate|export|managed|secretName$|configMapName$`)
	readField    = regexp.MustCompile(`(?i)refs?(\.name)?$|existing|pullSecret|volumes\.|envFrom|valuesFrom`)
)

// evidenceOfResource goes by the field in which a custom resource has the name.
func (s *makerSearch) evidenceOfResource(object Origin) (best evidence) {
	id := object.ID
	exists := makingKind.MatchString(id.Kind)
	switch {
	case id.Name == s.missing.Name && exists:
		return makesIt
	case id.Name == s.missing.Name, id.Namespace != "" && strings.HasPrefix(s.missing.Name, id.Name+"-"):
		best = mayMakeIt // Operators name what they make after the custom resource.
	}
	var walk func(path string, value gjson.Result)
	walk = func(path string, value gjson.Result) {
		if !s.mentions(value.Raw) {
			return
		} else if value.IsObject() || value.IsArray() {
			value.ForEach(func(key, inner gjson.Result) bool {
				walk(strings.TrimSuffix(path+"."+key.Str, "."), inner)
				return true
			})
			return
		}
		isWritten := writtenField.MatchString(path)
		switch namesOnly := strings.HasSuffix(path, "Name"); {
		case readField.MatchString(path) && (!isWritten || namesOnly):
		case isWritten && (exists || !namesOnly):
			best = makesIt
		default:
			best = max(best, mayMakeIt)
		}
	}
	walk("spec", gjson.GetBytes(object.Written.JSON, "spec"))
	return best
}

// namesSecret is a flag or a command with which a Job is told which Secret to make.
var namesSecret = regexp.MustCompile(`(?i)-secret(-?name)?(=|",")[a-z0-9]|create secret \S+ [a-z0-9]`)

// evidenceOfPods needs both the name and the right to write the object. A right alone is no evidence, but for a Job that the same
// application gives just that right, and that is not told of another Secret.
func (s *makerSearch) evidenceOfPods(workload Sent, sameApplication bool) evidence {
	spec, namespace := workload.PodSpec(), workload.ID.Namespace
	near := sameApplication || namespace == s.missing.Namespace
	commands := workload.Commands()
	named := s.mentions(commands) || near && s.isInScriptOf(workload.Origin)
	if !named && !near {
		return noEvidence
	}
	if s.authorizer == nil {
		s.authorizer = s.view.Authorizer()
	}
	account := cmp.Or(spec.Get("serviceAccountName").Str, spec.Get("serviceAccount").Str, "default")
	own := &user.DefaultInfo{Name: serviceaccount.MakeUsername(namespace, account)}
	planned := *s.authorizer
	planned.OnlyPlannedBindings, planned.Unread = true, ""
	granted := s.mayWrite(&planned, own)
	switch {
	case granted && (named || s.isInRoleOf(&planned, own)):
		return makesIt
	case granted && sameApplication && Finishes(workload.ID) && !namesSecret.MatchString(commands) &&
		!planned.Allows(s.view.ctx, access.Request{User: own, Verb: "create", Resource: "*", Namespace: s.missing.Namespace}):
		return mayMakeIt
	case !named:
		return noEvidence
	case planned.Unread != "":
		return mayMakeIt
	case !s.mayWrite(s.authorizer, access.ServiceAccount(namespace, account)):
		return noEvidence
	}
	// Where every account has the right, a server that names a Secret is most likely its reader.
	return evidenceIf(Finishes(workload.ID) || !s.mayWrite(s.authorizer, access.ServiceAccount(namespace, "")))
}

// isInScriptOf reports whether the name is in a ConfigMap of the input that the workload's pods use.
func (s *makerSearch) isInScriptOf(workload Origin) bool {
	const paths = `[volumes.#.configMap.name,containers.#.envFrom.#.configMapRef.name|@flatten]|@flatten`
	return slices.ContainsFunc(workload.PodSpec().Get(paths).Array(), func(name gjson.Result) bool {
		id := cluster.ID{Namespace: workload.ID.Namespace, Name: name.Str}
		id.Kind = "ConfigMap"
		script, isSent := s.view.Wiring().Sent(id)
		return isSent && s.mentions(gjson.GetBytes(script.Written.JSON, "data").Raw)
	})
}

// isInRoleOf reports whether a user has a right to the missing object that it has to no other.
func (s *makerSearch) isInRoleOf(authorizer *access.Authorizer, who user.Info) bool {
	return slices.ContainsFunc([]string{"get", "update", "patch"}, func(verb string) bool {
		return s.may(authorizer, who, verb, s.missing.Name) && !s.may(authorizer, who, verb, "")
	})
}

func (s *makerSearch) may(authorizer *access.Authorizer, who user.Info, verb, name string) bool {
	return authorizer.Allows(s.view.ctx, access.Request{
		User: who, Verb: verb, Resource: strings.ToLower(s.missing.Kind) + "s", Namespace: s.missing.Namespace, Name: name,
	})
}

func (s *makerSearch) mayWrite(authorizer *access.Authorizer, who user.Info) bool {
	may := func(verb, name string) bool { return s.may(authorizer, who, verb, name) }
	name := s.missing.Name
	if s.exists {
		return may("update", name) || may("patch", name)
	}
	// Only server-side apply gives the name of what it creates.
	return may("create", "") || may("create", name) && may("patch", name)
}
