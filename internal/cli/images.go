package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/images"
)

type imageFlags struct {
	enabled bool
	mirrors []string
}

func addImageFlags(cmd *cobra.Command) *imageFlags {
	f := &imageFlags{}
	cmd.Flags().BoolVar(&f.enabled, "images", false, "ask the registries, with your Docker logins, whether each image exists and fits the nodes")
	cmd.Flags().StringArrayVar(&f.mirrors, "image-mirror", nil, "with --images, look images up as the nodes do, by `FROM=TO` (repeatable)")
	return f
}

// reader returns nil unless images are to be checked.
func (f *imageFlags) reader(offline bool) (cluster.ImageReader, error) {
	if !f.enabled && len(f.mirrors) > 0 {
		return nil, errors.New("--image-mirror has no effect without --images")
	} else if !f.enabled {
		return nil, nil
	}
	options := images.Options{Offline: offline}
	for _, text := range f.mirrors {
		mirror, err := images.ParseMirror(text)
		if err != nil {
			return nil, fmt.Errorf("--image-mirror: %w", err)
		}
		options.Mirrors = append(options.Mirrors, mirror)
	}
	return images.NewReader(options)
}
