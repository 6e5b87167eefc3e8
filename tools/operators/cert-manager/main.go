// Command cert-manager runs cert-manager's own HTTP-01 solver for each Certificate. The controller's main package is in a
// module that has no releases. This stands in for it and for the ACME order: it writes the Challenge for the issuer's first
// solver, and the solver makes the pod. It never checks a challenge, so it calls only the API server.
package main

import (
	"context"
	"log"
	"os"
	"time"

	cmacme "github.com/cert-manager/cert-manager/pkg/apis/acme/v1"
	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/cert-manager/cert-manager/pkg/controller"
	"github.com/cert-manager/cert-manager/pkg/controller/configfile"
	"github.com/cert-manager/cert-manager/pkg/issuer/acme/http"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func main() {
	ctx := context.Background()
	contextOptions := controller.ContextOptions{Kubeconfig: os.Getenv("KUBECONFIG"), ACMEOptions: options()}
	factory := must(controller.NewContextFactory(ctx, contextOptions))
	clients := must(factory.Build("challenges"))
	solver := must(http.NewSolver(clients))
	for range time.Tick(time.Second) {
		for _, certificate := range must(clients.CMClient.CertmanagerV1().Certificates("").List(ctx, metav1.ListOptions{})).Items {
			if err := present(ctx, solver, &certificate); err != nil && !apierrors.IsAlreadyExists(err) {
				log.Print(certificate.Name, ": ", err)
			}
		}
	}
}

// options lays the controller's solver flags over its own defaults.
func options() controller.ACMEOptions {
	file := configfile.New()
	must(0, file.DecodeAndConfigure([]byte("apiVersion: controller.config.cert-manager.io/v1alpha1\nkind: ControllerConfiguration")))
	c := &file.Config.ACMEHTTP01Config
	for name, value := range map[string]*string{
		"image": &c.SolverImage, "runtime-class-name": &c.SolverRuntimeClassName,
		"resource-request-cpu": &c.SolverResourceRequestCPU, "resource-request-memory": &c.SolverResourceRequestMemory,
		"resource-limits-cpu": &c.SolverResourceLimitsCPU, "resource-limits-memory": &c.SolverResourceLimitsMemory,
	} {
		pflag.StringVar(value, "acme-http01-solver-"+name, *value, "")
	}
	pflag.BoolVar(&c.SolverRunAsNonRoot, "acme-http01-solver-run-as-non-root", c.SolverRunAsNonRoot, "")
	pflag.StringToStringVar(&c.SolverExtraLabels, "acme-http01-solver-extra-labels", c.SolverExtraLabels, "")
	pflag.Parse()
	return controller.ACMEOptions{
		HTTP01SolverImage: c.SolverImage, HTTP01SolverRuntimeClassName: c.SolverRuntimeClassName,
		HTTP01SolverExtraLabels: c.SolverExtraLabels, ACMEHTTP01SolverRunAsNonRoot: c.SolverRunAsNonRoot,
		HTTP01SolverResourceRequestCPU:    resource.MustParse(c.SolverResourceRequestCPU),
		HTTP01SolverResourceRequestMemory: resource.MustParse(c.SolverResourceRequestMemory),
		HTTP01SolverResourceLimitsCPU:     resource.MustParse(c.SolverResourceLimitsCPU),
		HTTP01SolverResourceLimitsMemory:  resource.MustParse(c.SolverResourceLimitsMemory),
	}
}

func present(ctx context.Context, solver *http.Solver, certificate *cmapi.Certificate) (err error) {
	var issuer cmapi.GenericIssuer
	if reference := certificate.Spec.IssuerRef; reference.Kind == cmapi.ClusterIssuerKind {
		issuer, err = solver.CMClient.CertmanagerV1().ClusterIssuers().Get(ctx, reference.Name, metav1.GetOptions{})
	} else {
		issuer, err = solver.CMClient.CertmanagerV1().Issuers(certificate.Namespace).Get(ctx, reference.Name, metav1.GetOptions{})
	}
	if err != nil {
		return err
	}
	owner := metav1.NewControllerRef(certificate, cmapi.SchemeGroupVersion.WithKind(cmapi.CertificateKind))
	challenge, err := solver.CMClient.AcmeV1().Challenges(certificate.Namespace).Create(ctx, &cmacme.Challenge{
		ObjectMeta: metav1.ObjectMeta{Name: certificate.Name, OwnerReferences: []metav1.OwnerReference{*owner}},
		Spec: cmacme.ChallengeSpec{
			Type: cmacme.ACMEChallengeTypeHTTP01, DNSName: certificate.Spec.DNSNames[0], Token: "token", Key: "key",
			IssuerRef: certificate.Spec.IssuerRef, Solver: issuer.GetSpec().ACME.Solvers[0],
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	return solver.Present(ctx, issuer, challenge)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
