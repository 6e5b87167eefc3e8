given:
  StatefulSet vault/vault:
    image: hashicorp/vault:1.20.1
    args: [server]
    env: {VAULT_ADDR: "http://127.0.0.1:8200", VAULT_CLUSTER_ADDR: "https://vault-0:8201"}
    container: {readinessProbe: {exec: {command: [vault, status]}}}
    files: {/vault/config/server.hcl: "storage \"raft\" {}\nlistener \"tcp\" {\n tls_disable = 1\n}\ndisable_mlock = true\n"}
  installed Deployment vault/injector: {image: "hashicorp/vault-k8s:1.7.0"}
examples:
  - rule: consul-missing
    given:
      StatefulSet vault/vault: {files: {/vault/config/server.hcl: "storage \"consul\" {\n address = \"HOST_IP:8500\"\n}\n"}}
    fails: {}
    passes: {installed DaemonSet consul/client: {image: "hashicorp/consul:1.21.0"}}
  - rule: raft-needs-address
    fails: {env: {VAULT_CLUSTER_ADDR: null}}
    passes: {}
  - rule: raft-needs-mlock-choice
    fails: {files: &plain {/vault/config/server.hcl: 'storage "raft" {}'}}
    passes: {files: *plain, tag: 1.19.5}
  - rule: probe-without-tls
    fails: {files: &tls {/vault/config/server.hcl: "listener \"tcp\" {\n tls_cert_file = \"/tls/tls.crt\"\n}\n"}}
    passes: {files: *tls, env: {VAULT_ADDR: "https://127.0.0.1:8200"}}
  - rule: listener-without-tls
    fails: {env: {VAULT_ADDR: "https://127.0.0.1:8200"}}
    passes: {}
  - rule: role-missing
    given: &client
      Deployment shop/cart:
        image: registry.example/cart:1
        podAnnotations: {vault.hashicorp.com/agent-inject: "true", vault.hashicorp.com/role: cart}
    fails: {podAnnotations: {vault.hashicorp.com/role: null}}
    passes: {}
  - rule: token-missing
    given: *client
    fails: {pod: {automountServiceAccountToken: false}}
    passes: {}
  - rule: annotation-misplaced
    given: *client
    fails: {annotations: {vault.hashicorp.com/agent-inject: "true"}, podAnnotations: null}
    passes: {annotations: {vault.hashicorp.com/agent-inject: "true"}}
