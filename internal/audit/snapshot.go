package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/snapshot"
	"github.com/willrun/willrun/internal/manifest"
)

// Snapshot is a Source that reads a file or folder anew for each pass.
type Snapshot struct {
	path string
	// spool holds input that can be read only once.
	spool *spool

	framing snapshot.Reader
	unread  map[cluster.Query]*cluster.UnreadError
	counts  map[schema.GroupKind]int
	dumped  bool
	notes   []string
}

// OpenSnapshot takes a file, a folder, a pipe, or "-" for stdin. The caller closes it.
func OpenSnapshot(path string, stdin io.Reader) (_ *Snapshot, err error) {
	s := &Snapshot{path: path, unread: map[cluster.Query]*cluster.UnreadError{}}
	if path == "-" {
		s.spool, err = newSpool("standard input", stdin)
		return s, err
	}
	info, err := os.Stat(path)
	if err != nil || info.IsDir() || info.Mode().IsRegular() {
		return s, manifest.PathError(err)
	}
	pipe, err := os.Open(path)
	if err != nil {
		return nil, manifest.PathError(err)
	}
	s.spool, err = newSpool(path, pipe)
	return s, errors.Join(err, pipe.Close())
}

// Close removes what was kept of a pipe.
func (s *Snapshot) Close() error {
	if s.spool == nil {
		return nil
	}
	return s.spool.close()
}

// parsed is the objects of one document, or an error. They are ready once done, if it is set, is closed.
type parsed struct {
	objects []*manifest.Object
	err     error
	done    chan struct{}
}

// Each visits the objects in the order in which they are written. It parses YAML on every core.
func (s *Snapshot) Each(ctx context.Context, wanted func(schema.GroupKind) bool, visit func(*manifest.Object) error) error {
	queue := make(chan *parsed, 4*runtime.GOMAXPROCS(0))
	group, ctx := errgroup.WithContext(ctx)
	send := func(next *parsed) error { return handOver(ctx, queue, next) }
	group.Go(func() error {
		defer close(queue)
		// Its error joins the queue, so that the earliest in the file is the one reported.
		return send(&parsed{err: s.scan(ctx, wanted, send)})
	})
	group.Go(func() error {
		for next := range queue {
			if next.done != nil {
				<-next.done
			}
			for _, object := range next.objects {
				if next.err == nil {
					next.err = visit(object)
				}
			}
			if next.err != nil {
				return next.err
			}
		}
		return nil
	})
	return group.Wait()
}

// scan sends the wanted documents, and counts all.
func (s *Snapshot) scan(ctx context.Context, wanted func(schema.GroupKind) bool, send func(*parsed) error) error {
	s.counts, s.notes = map[schema.GroupKind]int{}, nil
	defer s.noteUnread(wanted)
	reader := manifest.Reader{Skim: func(kind schema.GroupKind, parse func() ([]*manifest.Object, error)) (bool, error) {
		// The first of each kind tells whether this is a dump, and a header has its objects checked.
		if s.counts[kind] == 0 || s.framing.Header != nil {
			return false, nil
		}
		if s.counts[kind]++; !wanted(kind) {
			return true, ctx.Err()
		}
		next := &parsed{done: make(chan struct{})}
		go func() {
			defer close(next.done)
			next.objects, next.err = parse()
		}()
		return true, send(next)
	}}
	readAll := func(each func(*manifest.Object) error) error { return s.read(reader, each) }
	return s.framing.Read(s.path, readAll, func(object *manifest.Object) error {
		s.count(object)
		if !wanted(object.GVK.GroupKind()) {
			return ctx.Err()
		}
		return send(&parsed{objects: []*manifest.Object{object}})
	})
}

func (s *Snapshot) read(reader manifest.Reader, each func(*manifest.Object) error) (err error) {
	if s.spool != nil {
		err = reader.Read(s.spool.name, s.spool.reader(), each)
	} else {
		err = reader.ReadPath(s.path, func(foreign *manifest.ForeignError) {
			s.notes = append(s.notes, foreign.Note())
		}, each)
	}
	if err == nil && len(s.counts) == 0 && s.framing.Header == nil {
		return fmt.Errorf("%s: the snapshot holds no Kubernetes object", s.path)
	}
	return err
}

func (s *Snapshot) count(object *manifest.Object) {
	s.counts[object.GVK.GroupKind()]++
	s.dumped = s.dumped || gjson.GetBytes(object.JSON, "metadata.resourceVersion").String() != ""
}

// noteUnread records the wanted kinds that `willrun snapshot` did not capture.
func (s *Snapshot) noteUnread(wanted func(schema.GroupKind) bool) {
	if s.framing.Header == nil {
		return
	}
	for _, record := range s.framing.Header.Kinds {
		query := cluster.Query{Kind: record.GroupKind()}
		if unread := s.framing.Header.Unread(query); unread != nil && wanted(query.Kind) {
			s.unread[query] = unread
		}
	}
}

// Describe takes a snapshot that was written by hand as complete, and a dump as complete in the kinds that it has.
func (s *Snapshot) Describe() Description {
	header, counts := s.framing.Header, s.counts
	description := Description{
		Name: cluster.NameOf(s.path), Counts: counts, Notes: s.notes, Dump: s.dumped && header == nil, Redacted: header != nil,
	}
	if s.spool != nil {
		description.Name = cluster.NameOf("-") // A pipe's path, such as /dev/fd/63, names nothing.
	}
	description.Unlisted = func(kind schema.GroupKind) string {
		if header != nil {
			if unread := header.Unread(cluster.Query{Kind: kind}); unread != nil {
				return unread.Error()
			}
		} else if description.Dump && counts[kind] == 0 {
			return leftOutOfDump
		}
		return ""
	}
	if header != nil {
		description.Version, description.Gaps = version.MustParseGeneric(header.ServerVersion), cluster.GapsFor(s.unread, HidesViolations)
		description.Notes = append(description.Notes, header.Note(time.Now()))
	} else if !s.dumped {
		description.Notes = append(description.Notes, "The snapshot was written by hand, and is taken as complete.")
	}
	return description
}
