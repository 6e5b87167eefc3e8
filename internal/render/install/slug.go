package install

import (
	"sync"

	"github.com/gosimple/slug"
)

// slugSettings guards the library's settings, which are global.
var slugSettings sync.Mutex

// Slug is what the slugify function of an installer's templates gives. With atWords, a long text is cut between words.
func Slug(text string, longest int, atWords bool) string {
	slugSettings.Lock()
	defer slugSettings.Unlock()
	slug.MaxLength, slug.EnableSmartTruncate = longest, atWords
	return slug.Make(text)
}
