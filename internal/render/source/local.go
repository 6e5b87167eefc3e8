package source

// Local returns a fetcher with the same overrides and checkouts that makes no connection. Close it too.
func (f *Fetcher) Local() *Fetcher {
	local := NewFetcher(true)
	local.Kept, local.overrides, local.checkouts = f.Kept, f.overrides, f.checkouts
	return local
}
