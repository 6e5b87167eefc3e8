package live

import (
	"context"
	"errors"
	"slices"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
)

// MeasurePages reads every object of every kind, and keeps only sizes.
func (c *Client) MeasurePages(ctx context.Context) (*surroundings.PageSizes, error) {
	apis := c.Listable()
	kinds, unread := make([]surroundings.KindPages, len(apis)), make([]string, len(apis))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cluster.Concurrency)
	for i, api := range apis {
		group.Go(func() error {
			var sizes []surroundings.Page
			err := c.List(ctx, Selection{API: api}, func(item Item) error {
				object, err := item.Stored()
				if err == nil {
					values := countValues(gjson.ParseBytes(object.JSON))
					sizes = append(sizes, surroundings.Page{Bytes: int64(len(object.JSON)), Values: values})
				}
				return err
			})
			if errors.As(err, new(*cluster.UnreadError)) {
				unread[i], err = resourceOf(api), nil
			} else if len(sizes) > 0 {
				kinds[i] = surroundings.KindPages{Group: api.Group, Kind: api.Kind, Largest: surroundings.LargestPages(sizes)}
			}
			return err
		})
	}
	err := group.Wait()
	return &surroundings.PageSizes{
		Kinds:  slices.DeleteFunc(kinds, func(kind surroundings.KindPages) bool { return kind.Kind == "" }),
		Unread: slices.DeleteFunc(unread, func(resource string) bool { return resource == "" }),
	}, err
}

func countValues(value gjson.Result) int64 {
	count := int64(1)
	if value.Type == gjson.JSON {
		value.ForEach(func(_, child gjson.Result) bool {
			count += countValues(child)
			return true
		})
	}
	return count
}
