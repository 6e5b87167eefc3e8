apiVersion: profile.willrun/v1
kind: Operator
name: ingress-nginx
summary: That two controllers must not have the same class.
sources:
  flags: kubernetes/ingress-nginx, the chart's templates/_params.tpl and controller.ingressClassResource in its values.yaml
detect:
  kinds: [Deployment, DaemonSet]
  image: controller|controller-chroot
  when: ${container.image.contains('ingress-nginx')}
versions: ">=1"

controller:
  namespaces: ${flags.get('watch-namespace', '')}
  alone: true
  class: ${flags.get('controller-class', 'k8s.io/ingress-nginx')} ${flags.get('watch-namespace-selector', '')}
  source: flags
