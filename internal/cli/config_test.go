package cli_test

import (
	"slices"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/config"
)

func TestConfigurationOffersThePluginsThatAdmissionHas(t *testing.T) {
	off, on := admission.SwitchablePlugins()
	for key, want := range map[string][]string{"enableAdmissionPlugins": off, "disableAdmissionPlugins": on} {
		var offered []string
		for _, name := range gjson.GetBytes(config.Schema(), "properties.apiServer.items.properties."+key+".items.enum").Array() {
			offered = append(offered, name.Str)
		}
		if !slices.Equal(offered, want) {
			t.Errorf("%s offers %v, want %v", key, offered, want)
		}
	}
}
