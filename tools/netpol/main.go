// Command netpol answers questions about NetworkPolicies with Cyclonus's matcher, on which network-policy-api's own is built.
// It reads scenarios as JSON, and writes a list of verdicts for each. The tests of internal/netpol compare willrun with it.
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/mattfenwick/cyclonus/pkg/matcher"
	networkingv1 "k8s.io/api/networking/v1"
)

type scenario struct {
	Policies []*networkingv1.NetworkPolicy
	Traffic  []*matcher.Traffic
}

type verdict struct{ Egress, Ingress bool }

func main() {
	var scenarios []scenario
	if err := json.NewDecoder(os.Stdin).Decode(&scenarios); err != nil {
		log.Fatal(err)
	}
	verdicts := make([][]verdict, len(scenarios))
	for i, s := range scenarios {
		policies := matcher.BuildNetworkPolicies(false, s.Policies)
		for _, traffic := range s.Traffic {
			result := policies.IsTrafficAllowed(traffic)
			verdicts[i] = append(verdicts[i], verdict{result.Egress.IsAllowed(), result.Ingress.IsAllowed()})
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(verdicts); err != nil {
		log.Fatal(err)
	}
}
