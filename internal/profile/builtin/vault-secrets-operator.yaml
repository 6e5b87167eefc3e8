apiVersion: profile.willrun/v1
kind: Operator
name: vault-secrets-operator
summary: The VaultAuth of each secret from Vault, and the Secret that it makes.
sources:
  types: hashicorp/vault-secrets-operator at 9b840a5a (after v1.4.1), api/v1beta1
detect:
  kinds: [Deployment]
  image: vault-secrets-operator

group: secrets.hashicorp.com
controller: {kinds: "*", source: types}

references:
  - name: authentication
    from: [VaultStaticSecret, VaultDynamicSecret, VaultPKISecret]
    field: spec.vaultAuthRef
    names: VaultAuth
    effect: it is never synced
    source: types
  - name: connection
    from: VaultAuth
    field: spec.vaultConnectionRef
    names: VaultConnection
    effect: nothing can log in with it
    source: types
  - name: destination
    from: [VaultStaticSecret, VaultDynamicSecret, VaultPKISecret]
    field: spec.destination.name
    names: Secret
    unless: {spec.destination.create: "true"}
    effect: it is never synced unless spec.destination.create is true
    source: types

makes:
  - from: [VaultStaticSecret, VaultDynamicSecret, VaultPKISecret, HCPVaultSecretsApp]
    name: <spec.destination.name>
    when: {spec.destination.create: "true"}
    source: types
  - from: [VaultStaticSecret, VaultDynamicSecret, VaultPKISecret, HCPVaultSecretsApp]
    name: <spec.destination.name>
    unless: {spec.destination.create: "true"}
    fills: true
    source: types
