package helm

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
)

type jobDigest [sha256.Size]byte

// Revision is one of two revisions of the inputs that are rendered for one cluster, the earlier one first. A chart that gets the
// same in both is rendered once, so its random values are no change. Its values are not judged, since no fault in them is new.
type Revision struct {
	// IsSettled, unless it is nil, reports whether a release can be left out if it is unchanged.
	IsSettled func(job Job) bool
	// IsChanged, unless it is nil, guesses from a file's name whether a chart will get something else in the other revision.
	// It takes the other's place until that has been rendered.
	IsChanged func(file string) bool
	// JudgesAll is for a change of the settings, after which an old fault may count.
	JudgesAll bool

	other   *Revision
	renders map[jobDigest]keptRender
	met     map[jobDigest]treatment
	// trial has renders of its own, which the scrubber has not seen. Rough is set in it alone.
	trial *Revision
	rough func(job Job) bool
}

type keptRender struct {
	rendered *Rendered
	lookups  lookupRecord
}

// treatment is how much work a job gets.
type treatment struct {
	digest                      jobDigest
	job                         Job
	isUnjudged, isLeft, isRough bool
	// wasRendered means that the scrubber has seen the chart and its values.
	wasRendered bool
}

// NewRevisions returns two that share their renders.
func NewRevisions() (earlier, today *Revision) {
	renders := map[jobDigest]keptRender{}
	earlier, today = &Revision{renders: renders}, &Revision{renders: renders}
	earlier.other, today.other = today, earlier
	today.trial = &Revision{renders: map[jobDigest]keptRender{}}
	return earlier, today
}

// Begin starts a pass over the inputs.
func (r *Revision) Begin() { r.met = map[jobDigest]treatment{} }

// Misjudged reports whether the last pass has left out other releases than the other revision, and whether it has not judged
// values that differ there.
func (r *Revision) Misjudged() (isLeft, isUnjudged bool) {
	for digest, met := range r.met {
		theirs, isSame := r.other.met[digest]
		isLeft, isUnjudged = isLeft || met.isLeft != theirs.isLeft, isUnjudged || met.isUnjudged && !isSame
	}
	return isLeft, isUnjudged
}

// meet notes that this pass has a job.
func (r *Revision) meet(met treatment) {
	if met.digest != (jobDigest{}) {
		r.met[met.digest] = met
	}
}

// treatmentOf decides on a job. The revision may be nil.
func (r *Revision) treatmentOf(job Job) treatment {
	if r == nil {
		return treatment{}
	}
	digest, err := digestOf(job)
	if err != nil {
		return treatment{}
	}
	if r.rough != nil {
		met := treatment{digest: digest, job: job, isUnjudged: true, isRough: r.rough(job), isLeft: r.IsSettled(job)}
		_, met.wasRendered = r.renders[digest]
		return met
	}
	_, isSame := r.other.met[digest]
	if r.other.met == nil {
		isChanged := func(layer Layer) bool {
			// To locate values, their file is parsed again. That is of no use where it is the owner's.
			holder := layer.Origin.Location.Holder
			isOwners := holder != nil && holder.Source.File == job.OwnerAt.File && !holder.IsPatched()
			return !isOwners && layer.Origin.Locate != nil && r.IsChanged(layer.Origin.Locate("").File)
		}
		isSame = r.IsChanged == nil || !r.IsChanged(job.OwnerAt.File) && !slices.ContainsFunc(job.Layers, isChanged)
	}
	met := treatment{digest: digest, job: job, isUnjudged: isSame && !r.JudgesAll}
	met.isLeft = met.isUnjudged && !job.TemplateOnly && r.IsSettled != nil && r.IsSettled(job)
	_, met.wasRendered = r.renders[digest]
	return met
}

// run renders a job, unless that has been done with the same answers to its lookups.
func (r *Revision) run(job Job, met treatment, lookups lookupRecord, render func() (*Rendered, error)) (*Rendered, error) {
	if met.digest == (jobDigest{}) {
		return render()
	}
	kept, isKept := r.renders[met.digest]
	if !isKept || slices.ContainsFunc(kept.lookups.inOrder(), func(asked [4]string) bool {
		_, err := job.Target.Lookup(asked[0], asked[1], asked[2], asked[3])
		return err != nil || !reflect.DeepEqual(lookups[asked], kept.lookups[asked])
	}) {
		rendered, err := render()
		if err != nil {
			return nil, err
		}
		rendered.derived = map[derivation]any{}
		kept = keptRender{rendered, maps.Clone(lookups)}
		r.renders[met.digest] = kept
	}
	own := *kept.rendered
	own.CRDs, own.Objects, own.Hooks = slices.Clone(own.CRDs), slices.Clone(own.Objects), slices.Clone(own.Hooks)
	return &own, nil
}

// digestOf covers all that decides what a job renders and what is said of its values, but for its lookups.
func digestOf(job Job) (jobDigest, error) {
	sum := sha256.New()
	parts := []any{
		job.Chart.Path, job.Release, job.Upgrade, job.Revision, job.SkipCRDs, job.SkipSchema, job.HelmVersion, job.TemplateOnly, job.Owner,
		job.Target.KubeVersion, job.Target.APIVersions, job.Action, job.AppliesCRDs, job.IsPatched, job.RunsTests,
		job.Chart.Digest(),
	}
	values, err := MergeLayers(job.Layers)
	for _, layer := range job.Layers {
		own, _ := layer.Over(map[string]any{}) // They have been merged.
		parts = append(parts, own, layer.Origin.ChartsOwn, layer.Origin.anchors)
	}
	if err == nil {
		err = json.NewEncoder(sum).Encode(append(parts, values))
	}
	return jobDigest(sum.Sum(nil)), err
}
