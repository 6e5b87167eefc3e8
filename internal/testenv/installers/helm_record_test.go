package installers_test

import (
	"errors"

	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
)

// setStatus leaves the release's record as a Helm that was killed would.
func (r *helmRelease) setStatus(status string) error {
	records := storage.Init(driver.NewSecrets(r.plane.Client.CoreV1().Secrets(r.Name)))
	last, err := records.Last(r.Name)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	last.(*releasev1.Release).Info.Status = common.Status(status)
	return records.Update(last)
}
