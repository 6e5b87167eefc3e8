package simulate

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/securitycontext"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
)

// imageUse is a place in a pod that names an image. A volume has no container.
type imageUse struct {
	reference, user, field string
	policy                 corev1.PullPolicy
	container              *corev1.Container
}

// imageUses leaves out the images that are never pulled, of which a registry says nothing.
func (w *workload) imageUses() (uses []imageUse, gaps []finding.Gap) {
	eachContainer(w.pod(), func(container *corev1.Container, path string) {
		uses = append(uses, imageUse{container.Image, "container " + container.Name, path + ".image", container.ImagePullPolicy, container})
	})
	for i, volume := range w.pod().Spec.Volumes {
		if image := volume.Image; image != nil {
			uses = append(uses, imageUse{image.Reference, "volume " + volume.Name, fmt.Sprintf("spec.volumes[%d].image.reference", i), image.PullPolicy, nil})
		}
	}
	return slices.DeleteFunc(uses, func(use imageUse) bool {
		gap := finding.Gap{What: "image " + use.reference}
		switch {
		case use.reference == "":
			return true
		case use.policy == corev1.PullNever:
			gap.Why = "its pull policy is Never, so it must be on the nodes already"
		case w.prediction != nil && !w.inputNames(use.reference):
			gap.Why = "the input does not name it, and the operator may choose another"
		default:
			return false
		}
		gaps = append(gaps, gap)
		return true
	}), gaps
}

// inputNames reports whether the input holds each part of a reference, so that it is no profile's guess.
func (s *simulation) inputNames(reference string) bool {
	parts := strings.FieldsFunc(reference, func(r rune) bool { return r == ':' || r == '@' })
	for _, step := range s.plan.Steps {
		for _, written := range step.Objects {
			parts = slices.DeleteFunc(parts, func(part string) bool { return bytes.Contains(written.JSON, []byte(part)) })
		}
	}
	return len(parts) == 0
}

// prefetchImages asks the registries about all the workloads' images at once.
func (s *simulation) prefetchImages(workloads []*workload) {
	if s.cluster.Images == nil {
		return
	}
	var references []string
	for _, w := range workloads {
		if w.admitted != nil {
			uses, _ := w.imageUses()
			for _, use := range uses {
				references = append(references, use.reference)
			}
		}
	}
	s.cluster.Images.Read(s.ctx, references...)
}

// checkImages asks of each image what the kubelet and the container runtime will.
func (c *conclusion) checkImages() (findings []finding.Finding, gaps []finding.Gap) {
	if c.cluster.Images == nil {
		return nil, nil
	}
	uses, gaps := c.imageUses()
	nodes := c.landingNodes()
	for _, use := range uses {
		image := c.cluster.Images.Read(c.ctx, use.reference)[0]
		name := use.reference
		if image.Mirrored != "" {
			name += " (as " + image.Mirrored + ")"
		}
		switch {
		case image.Unknown != "":
			gaps = append(gaps, finding.Gap{What: "image " + name, Why: image.Unknown, Blocking: true})
		case image.MayBePrivate && len(c.pod().Spec.ImagePullSecrets) > 0:
			gaps = append(gaps, finding.Gap{What: "image " + name, Why: image.Missing + ", but willrun has no login for it, and the pod has a pull Secret", Blocking: true})
		case image.Missing != "":
			findings = append(findings, missingImage(use, name, image.Missing, nodes))
		case use.container != nil:
			findings = append(findings, c.wrongPlatform(use, image, nodes)...)
			found, err := c.rootImage(use, image, nodes)
			if findings = append(findings, found...); err != nil {
				gaps = append(gaps, finding.Gap{What: "the user of image " + name, Why: err.Error(), Blocking: true})
			}
		}
	}
	return findings, gaps
}

// landingNodes returns where its pods may land, today or later.
func (c *conclusion) landingNodes() []*corev1.Node {
	pod := *c.pod()
	daemons, isDaemon := c.controller.(*daemonSet)
	if isDaemon {
		pod.Spec.Affinity = daemons.set.Spec.Template.Spec.Affinity
	} else if c.pinsEachPod() || pod.Spec.NodeName != "" {
		var nodes []*corev1.Node
		for _, r := range c.replicas {
			if node := cluster.Get[corev1.Node](c.cluster, "", r.pod.Spec.NodeName); node != nil && !slices.Contains(nodes, node) {
				nodes = append(nodes, node)
			}
		}
		return nodes
	}
	return c.scheduler.Candidates(&pod)
}

func missingImage(use imageUse, name, why string, nodes []*corev1.Node) finding.Finding {
	found := finding.Finding{Code: finding.ImageNotFound, Severity: finding.Error, Field: use.field, Message: fmt.Sprintf("%s needs the image %s: %s", use.user, name, why)}
	var holders []string
	for _, node := range nodes {
		if use.policy != corev1.PullAlways && holdsImage(node, use.reference) {
			holders = append(holders, node.Name)
		}
	}
	if len(holders) > 0 {
		found.Severity, found.Message = finding.Warning, found.Message+"; it starts only where the image is cached: "+abridge(holders, ", ")
	}
	return found
}

// holdsImage goes by the node's status, which spells Docker Hub's names in full.
func holdsImage(node *corev1.Node, reference string) bool {
	return slices.ContainsFunc(node.Status.Images, func(image corev1.ContainerImage) bool {
		return slices.ContainsFunc(image.Names, func(name string) bool {
			return name == reference || name == "docker.io/"+reference || name == "docker.io/library/"+reference
		})
	})
}

type platform struct {
	os, architecture string
	// windowsBuild is 0 where it is not known or does not matter.
	windowsBuild int
}

func (p platform) String() string {
	if p.windowsBuild != 0 {
		return fmt.Sprintf("%s/%s build %d", p.os, p.architecture, p.windowsBuild)
	}
	return strings.Trim(p.os+"/"+p.architecture, "/")
}

func (c *conclusion) platformOf(node *corev1.Node) platform {
	info := node.Status.NodeInfo
	p := platform{
		os:           cmp.Or(node.Labels[corev1.LabelOSStable], info.OperatingSystem),
		architecture: cmp.Or(node.Labels[corev1.LabelArchStable], info.Architecture),
	}
	if sharesWindowsKernel(c.pod()) {
		p.windowsBuild = windowsBuildOf(node.Labels[corev1.LabelWindowsBuild])
	}
	return p
}

// narrower are the architectures that a runtime falls back to.
var narrower = map[string]string{"amd64": "386", "arm64": "arm"}

// buildFor returns the build that a node would pull. What a node or a build leaves unsaid fits.
func buildFor(image cluster.Image, p platform) (cluster.ImageBuild, bool) {
	fits := func(a, b string) bool { return a == "" || b == "" || a == b }
	for _, architecture := range []string{p.architecture, cmp.Or(narrower[p.architecture], p.architecture)} {
		for _, build := range image.Builds {
			if fits(build.OS, p.os) && fits(build.Architecture, architecture) && runsOnWindows(build, p.windowsBuild) {
				return build, true
			}
		}
	}
	return cluster.ImageBuild{}, false
}

func (c *conclusion) wrongPlatform(use imageUse, image cluster.Image, nodes []*corev1.Node) []finding.Finding {
	found := finding.Finding{Code: finding.ImageWrongPlatform, Severity: finding.Warning, Field: use.field}
	lacking := map[string][]string{}
	note := func(platforms *[]finding.Platform, p platform) {
		if named := (finding.Platform{OS: p.os, Architecture: p.architecture}); !slices.Contains(*platforms, named) {
			*platforms = append(*platforms, named)
		}
	}
	for _, node := range nodes {
		if p := c.platformOf(node); c.pod().Spec.OS != nil && p.os != "" && p.os != string(c.pod().Spec.OS.Name) {
			continue // The kubelet rejects the pod before it pulls.
		} else if _, built := buildFor(image, p); built {
			note(&found.Fitting, p)
		} else {
			note(&found.Lacking, p)
			lacking[p.String()], found.Nodes = append(lacking[p.String()], node.Name), append(found.Nodes, node.Name)
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	var builds, where []string
	for _, build := range image.Builds {
		builds = append(builds, platform{build.OS, build.Architecture, windowsBuildOf(build.OSVersion)}.String())
	}
	slices.Sort(builds)
	for _, p := range slices.Sorted(maps.Keys(lacking)) {
		where = append(where, fmt.Sprintf("%s (%s)", p, abridge(lacking[p], ", ")))
	}
	found.Nodes = slices.Compact(found.Nodes)
	lands := "may land on"
	if len(found.Fitting) == 0 || c.pinsEachPod() && slices.ContainsFunc(found.Nodes, c.hasPodOn) {
		found.Severity, lands = finding.Error, "lands on"
	}
	found.Message = fmt.Sprintf("the image %s of %s is built for %s, and it %s %s", use.reference, use.user, strings.Join(slices.Compact(builds), ", "), lands, strings.Join(where, " and "))
	return []finding.Finding{found}
}

func (c *conclusion) hasPodOn(node string) bool {
	return slices.ContainsFunc(c.replicas, func(r *replica) bool { return r.pod.Spec.NodeName == node })
}

// rootImage follows the kubelet's getImageUser and verifyRunAsNonRoot, for each build that a node would pull.
func (c *conclusion) rootImage(use imageUse, image cluster.Image, nodes []*corev1.Node) ([]finding.Finding, error) {
	effective := securitycontext.DetermineEffectiveSecurityContext(c.pod(), use.container)
	if !isSet(effective.RunAsNonRoot) {
		return nil, nil
	}
	byPlatform := map[platform][]string{}
	for _, node := range nodes {
		byPlatform[c.platformOf(node)] = append(byPlatform[c.platformOf(node)], node.Name)
	}
	if len(nodes) == 0 {
		byPlatform[platform{os: string(corev1.Linux)}] = nil
	}
	found := finding.Finding{Code: finding.ImageRunsAsRoot, Severity: finding.Error}
	setting := "runAsUser"
	var fault string
	spared := false
	for _, p := range slices.SortedFunc(maps.Keys(byPlatform), func(a, b platform) int { return cmp.Compare(a.String(), b.String()) }) {
		build, built := buildFor(image, p)
		if !built {
			continue
		}
		whyRefused, namesUser := whyNotNonRoot, effective.RunAsUser != nil
		if build.OS == string(corev1.Windows) {
			whyRefused, namesUser = whyAdministrator, effective.WindowsOptions != nil && effective.WindowsOptions.RunAsUserName != nil
		}
		if namesUser {
			spared = true
			continue
		}
		user, err := build.User(c.ctx)
		if err != nil {
			return nil, err
		}
		if why := whyRefused(user); why == "" {
			spared = true
		} else {
			fault, found.Nodes = why, append(found.Nodes, byPlatform[p]...)
			if build.OS == string(corev1.Windows) {
				setting = "windowsOptions.runAsUserName"
			}
		}
	}
	if fault == "" {
		return nil, nil
	}
	found.Field = strings.TrimSuffix(use.field, ".image") + ".securityContext." + setting
	found.Message = fmt.Sprintf("%s has runAsNonRoot: true and no %s, and its image %s %s, so the kubelet refuses it",
		use.user, setting, use.reference, fault)
	if !spared {
		found.Nodes = nil
	} else if found.Message += " on " + abridge(found.Nodes, ", "); !c.pinsEachPod() || !slices.ContainsFunc(found.Nodes, c.hasPodOn) {
		found.Severity = finding.Warning
	}
	return []finding.Finding{found}, nil
}

func whyNotNonRoot(user string) string {
	name, _, _ := strings.Cut(user, ":")
	id, err := strconv.ParseInt(name, 10, 64)
	switch {
	case name == "":
		return "names no user, which means root"
	case name == "root" || err == nil && id == 0:
		return "runs as root"
	case err != nil:
		return fmt.Sprintf("names its user %q and not by number", name)
	}
	return ""
}
