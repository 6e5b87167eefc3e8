package prose

import "testing"

func TestSlips(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"prot", "port"}: true, {"wbe", "web"}: true, {"Web", "web"}: true, {"ngnix-class", "nginx-class"}: true, {"htp", "http"}: true,
		{"kuberntes.io/ingres.clas", "kubernetes.io/ingress.class"}: true,
		{"web", "web"}: false, {"api", "app"}: false, {"shop-v1", "shop-v2"}: false, {"grpc", "http"}: false, {"cart", "carrier"}: false,
	} {
		if got := IsSlip(pair[0], pair[1]); got != want {
			t.Errorf("%s for %s: got %v", pair[0], pair[1], got)
		}
	}
	if got := Nearest("clustrs", []string{"inputs", "cluster", "clusters"}); got != "clusters" {
		t.Errorf("got %q", got)
	}
}
