# A changed file is seldom a whole input, so both run `willrun check` once, on what .willrun.yaml or the hook's args name.
# A later --since among the args takes the place of this one.
- id: willrun
  name: willrun
  description: Says whether the manifests will run on your clusters. Builds willrun once, which takes minutes.
  entry: willrun check --since HEAD
  language: golang
  pass_filenames: false
  files: &inputs '\.(ya?ml|json|tpl|jsonnet|libsonnet|tgz|gz|env)$|(^|/)(Kustomization|Chart\.lock)$'
- id: willrun-system
  name: willrun
  description: Says whether the manifests will run on your clusters, with the willrun on your PATH.
  entry: willrun check --since HEAD
  language: system
  pass_filenames: false
  files: *inputs
