package snapshot

import (
	"encoding/json"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/manifest"
)

// Reader streams the objects of any snapshot: one that willrun wrote, a dump, or one written by hand.
type Reader struct {
	// Header is set before the first object is passed on, if willrun wrote the snapshot.
	Header *Header

	counts map[schema.GroupKind]int
	ended  bool
}

// ReadPath calls yield for each object in a file or folder; the path "-" reads stdin. It fails at the end if
// the snapshot is not whole, so no result may be given before it returns.
func (r *Reader) ReadPath(path string, stdin io.Reader, skipped func(*manifest.ForeignError), yield func(*manifest.Object) error) error {
	return r.Read(path, func(each func(*manifest.Object) error) error { return cluster.ReadPath(path, stdin, skipped, each) }, yield)
}

// Read is ReadPath for a caller that has its own way to read the path.
func (r *Reader) Read(path string, read func(each func(*manifest.Object) error) error, yield func(*manifest.Object) error) error {
	*r = Reader{counts: map[schema.GroupKind]int{}}
	err := read(func(object *manifest.Object) error {
		switch {
		case r.ended:
			return fmt.Errorf("%s: this follows the end of a snapshot; "+
				"give each cluster its own --snapshot, and lay changes over one with --assume", object.Source)
		case object.GVK.Group == formatGroup:
			return r.mark(object)
		}
		r.counts[object.GVK.GroupKind()]++
		return yield(object)
	})
	if path == "-" {
		path = "standard input"
	}
	switch {
	case err != nil && r.Header != nil && !r.ended:
		return fmt.Errorf("the snapshot is cut off or damaged: %w", err)
	case err != nil || r.Header == nil:
		return err
	case !r.ended:
		return fmt.Errorf("%s: the snapshot is cut off: its end mark is missing; copy or take it again", path)
	}
	return r.checkCounts(path)
}

func (r *Reader) mark(object *manifest.Object) error {
	switch {
	case object.GVK.Version != formatVersion:
		return fmt.Errorf("%s: the snapshot has format %s, and this willrun reads %s; upgrade willrun",
			object.Source, object.GVK.Version, formatVersion)
	case object.GVK.Kind == endKind && r.Header == nil:
		return fmt.Errorf("%s: the snapshot is cut off: it has an end mark but no header", object.Source)
	case object.GVK.Kind == endKind:
		r.ended = true
		return nil
	case object.GVK.Kind != headerKind || r.Header != nil || len(r.counts) > 0:
		return fmt.Errorf("%s: a snapshot has one header, before its objects; lay changes over it with --assume", object.Source)
	}
	header := &Header{}
	if err := json.Unmarshal(object.JSON, header); err != nil {
		return fmt.Errorf("%s: the snapshot's header is damaged: %w", object.Source, err)
	}
	_, err := version.ParseGeneric(header.ServerVersion)
	if err != nil || len(header.APIs) == 0 || len(header.Kinds) == 0 || header.Time.IsZero() || header.Salt == "" {
		return fmt.Errorf("%s: the snapshot's header is damaged: it needs time, serverVersion, salt, apis and kinds", object.Source)
	}
	r.Header = header
	return nil
}

func (r *Reader) checkCounts(path string) error {
	extra := 0
	for _, count := range r.counts {
		extra += count
	}
	for _, record := range r.Header.Kinds {
		if count := r.counts[record.GroupKind()]; count != record.Count {
			return fmt.Errorf("%s: the snapshot holds %d of kind %s, but its header says %d; to change a snapshot, use --assume",
				path, count, record.Kind, record.Count)
		}
		extra -= record.Count
	}
	if extra != 0 {
		return fmt.Errorf("%s: the snapshot holds kinds that its header does not list; to change a snapshot, use --assume", path)
	}
	return nil
}
