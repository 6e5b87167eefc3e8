package live

import (
	"context"

	"github.com/tidwall/gjson"
)

// CountPods returns about how many pods the cluster has, with one small request. It is 0 if the server does not say.
func (c *Client) CountPods(ctx context.Context) int64 {
	body, err := c.rest.Get().AbsPath("/api/v1/pods").Param("limit", "1").SetHeader("Accept", "application/json").DoRaw(ctx)
	if err != nil {
		return 0
	}
	return gjson.GetBytes(body, "metadata.remainingItemCount").Int()
}
