package surroundings

import "context"

// ImageReader asks registries about images, as the cluster's nodes would. It is safe for concurrent use.
type ImageReader interface {
	// Read answers for each reference, in order.
	Read(ctx context.Context, references ...string) []Image
}

// Image is what a registry says of a reference.
type Image struct {
	// Mirrored is the reference that was asked for in its place, or "".
	Mirrored string
	// Missing says how the registry denies having it, and Unknown why nothing is known. With either, it has no Builds.
	Missing, Unknown string
	// MayBePrivate is set if it is missing only as far as someone without a login is told.
	MayBePrivate bool
	Builds       []ImageBuild
}

// ImageBuild is an image for one platform.
type ImageBuild struct {
	OS, Architecture string
	// OSVersion is set for Windows, as in 10.0.17763.5696.
	OSVersion string
	// User returns the user that the build's configuration names, which may take another request.
	User func(ctx context.Context) (string, error)
}
