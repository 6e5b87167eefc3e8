package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

const optionsAnnotation = "argocd.argoproj.io/sync-options"

// The sync options that change what willrun predicts.
const (
	createNamespace    = "CreateNamespace=true"
	failOnShared       = "FailOnSharedResource=true"
	force              = "Force=true"
	noMigration        = "ClientSideApplyMigration=false"
	noServerSide       = "ServerSideApply=false"
	outOfSyncOnly      = "ApplyOutOfSyncOnly=true"
	pruneLast          = "PruneLast=true"
	replace            = "Replace=true"
	respectDifferences = "RespectIgnoreDifferences=true"
	serverSide         = "ServerSideApply=true"
	skipDryRun         = "SkipDryRunOnMissingResource=true"
)

var (
	sharedOptions      = []string{pruneLast, replace, serverSide, skipDryRun, "Prune=false", "Prune=confirm"}
	applicationOptions = []string{createNamespace, failOnShared, noMigration, outOfSyncOnly, respectDifferences}
	objectOptions      = []string{force}
)

// commaList splits an annotation as Argo CD does.
func commaList(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func optionsOf(object *manifest.Object) []string {
	return commaList(object.Annotation(optionsAnnotation))
}

func liveOptions(live kube.Object) []string {
	return commaList(live.GetAnnotations()[optionsAnnotation])
}

// whyIgnored says why Argo CD does not read an option where it stands, or returns "". Those of the other place are given too.
func whyIgnored(option string, own, other []string, otherPlace string) string {
	known := slices.Concat(sharedOptions, own)
	if slices.Contains(known, option) {
		return ""
	} else if slices.Contains(other, option) {
		return fmt.Sprintf("Argo CD ignores the sync option %s here; it reads it only %s", option, otherPlace)
	}
	for _, meant := range known {
		if values.Resembles(option, meant) || strings.Contains(option, " ") && slices.Contains(strings.Fields(option), meant) {
			return fmt.Sprintf("Argo CD ignores the sync option %q; it reads %s", option, meant)
		}
	}
	return ""
}

func (app *application) warnOfStrayOptions() {
	for i, option := range app.spec.SyncPolicy.SyncOptions {
		if why := whyIgnored(option, applicationOptions, objectOptions, "in an object's annotation "+optionsAnnotation); why != "" {
			at := app.Locate(install.Indexed("spec.syncPolicy.syncOptions", i))
			app.env.Out.AddWarning(finding.InstallerSettingIgnored, app.Identity(), at, why)
		}
	}
}

// checkOptions judges the options in an object's annotation.
func (app *application) checkOptions(object *manifest.Object, sender *sender) {
	options, about := optionsOf(object), app.keyOf(object).Object()
	if len(options) == 0 {
		return
	}
	at := object.Locate("metadata.annotations[" + optionsAnnotation + "]")
	for _, option := range options {
		why := whyIgnored(option, objectOptions, applicationOptions, "in an Application's spec.syncPolicy.syncOptions")
		if why != "" && !app.hasOption(option) {
			app.env.Out.AddWarning(finding.InstallerSettingIgnored, about, at, why)
		}
	}
	var how install.Apply
	if sender.override(object, &how); how.Method == install.ServerSide && slices.Contains(options, force) {
		app.env.Out.AddError(finding.InstallerSpecInvalid, about, at, forceWithServerSide)
	}
}

const forceWithServerSide = "Argo CD cannot apply it with both Force=true and ServerSideApply=true; " +
	"add Replace=true or ServerSideApply=false to its sync options"

func (app *application) hasOption(option string) bool {
	return slices.Contains(app.spec.SyncPolicy.SyncOptions, option)
}

// sender is how an Application sends its objects. It outlives the render, and so holds nothing of it.
type sender struct {
	application finding.Object
	options     []string
	namespace   string
	tracking    install.Tracking
	ignored     []ignoreRule
	// migratesFrom is the field manager whose fields a server-side apply takes over, or "".
	migratesFrom   string
	serverSideDiff bool
}

func (app *application) newSender() *sender {
	s := &sender{
		application: app.Identity(), options: app.spec.SyncPolicy.SyncOptions, namespace: app.spec.Destination.Namespace,
		tracking: app.settings.tracking, ignored: slices.Concat(app.spec.IgnoreDifferences, app.settings.ignored),
		serverSideDiff: slices.Contains(commaList(app.Annotation("argocd.argoproj.io/compare-options")), "ServerSideDiff=true"),
	}
	s.tracking.Name = app.instanceName()
	if !app.hasOption(noMigration) {
		s.migratesFrom = cmp.Or(app.Annotation("argocd.argoproj.io/client-side-apply-migration-manager"), "kubectl-client-side-apply")
	}
	return s
}

func (s *sender) has(option string, own []string) bool {
	return slices.Contains(s.options, option) || slices.Contains(own, option)
}

func (s *sender) override(object *manifest.Object, how *install.Apply) {
	*how = s.applyWith(object, optionsOf(object))
}

// applyWith follows applyObject of Argo CD's engine, which runs kubectl's code without its validation of fields.
func (s *sender) applyWith(object *manifest.Object, own []string) install.Apply {
	how := install.Apply{Manager: "argocd-controller", Unknown: install.DropUnknown}
	switch {
	case s.has(replace, own):
		how.Method = install.Replace
	case s.has(serverSide, own) && !slices.Contains(own, noServerSide):
		how.Method, how.ForceConflicts, how.Unknown = install.ServerSide, true, install.RefuseUnknown
		if s.migratesFrom != "" {
			how.TakesOver = []install.Takeover{{Manager: s.migratesFrom, Operation: "Update"}}
		}
	default:
		// `kubectl auth reconcile` runs first, and makes a binding again whose roleRef has changed.
		isBinding := object.GVK.GroupVersion() == rbacv1.SchemeGroupVersion && strings.HasSuffix(object.GVK.Kind, "Binding")
		how.Force = isBinding || slices.Contains(own, force)
	}
	how.AlsoUses = func(exists, changes bool) (verbs []string) {
		reconciled := how.Method == install.ClientSide && object.GVK.GroupVersion() == rbacv1.SchemeGroupVersion
		if how.Method == install.ServerSide {
			verbs = append(verbs, "get") // The dry run is client-side.
		} else if reconciled && !exists {
			verbs = append(verbs, "patch") // The apply finds what the reconcile has created.
		}
		// A hook has a finalizer, which an update removes.
		if isHook(object.Annotation) || reconciled && exists && changes {
			verbs = append(verbs, "update")
		}
		return verbs
	}
	return how
}

// amend is what Argo CD decides by the live object.
func (s *sender) amend(written *manifest.Object, live kube.Object, how *install.Apply) (amended install.Amendment) {
	own := optionsOf(written)
	refuse := func(code finding.Code, message, advice string) {
		amended.Findings = append(amended.Findings, finding.Finding{Code: code, Severity: finding.Error, Message: message, Advice: advice})
	}
	// These two still count for the sync that removes them.
	for _, option := range []string{replace, force} {
		if slices.Contains(liveOptions(live), option) {
			own = append(own, option)
		}
	}
	*how = s.applyWith(written, own)
	forced := slices.Contains(own, force)
	if how.Method == install.ServerSide && forced && !slices.Contains(optionsOf(written), force) {
		refuse(finding.InstallerSpecInvalid, forceWithServerSide, "Remove Force=true from the annotation of the live object.")
	}
	if owner := ownerOf(live, s.tracking); slices.Contains(s.options, failOnShared) && owner != "" && owner != s.tracking.Name {
		refuse(finding.OwnedByAnother, fmt.Sprintf("it belongs to Application %s, so %s syncs nothing, because of %s",
			strings.ReplaceAll(owner, "_", "/"), s.application, failOnShared), "Remove it from one of the two Applications.")
	}
	if how.Method == install.Replace && forced && !install.IsCRD(written) && written.GVK.Kind != "Namespace" {
		amended.IfExists = install.Recreate
	}
	if s.serverSideDiff && forced && !isHook(written.Annotation) {
		amended.Gaps = append(amended.Gaps, finding.Gap{
			Code: finding.SettingNotModelled, Subject: s.application, What: "ServerSideDiff=true of " + s.application.String(),
			Why: "its dry run fails on a change to an immutable field, before Force=true can help",
		})
	}
	s.compare(written, live, how.Method, &amended)
	return amended
}
