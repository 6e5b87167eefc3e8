given:
  StatefulSet monitoring/alertmanager:
    image: quay.io/prometheus/alertmanager:v0.28.1
    args: [--config.file=/etc/a.yml]
    files: {/etc/a.yml: {route: {receiver: team}, receivers: [{name: team}]}}
examples:
  - rule: receiver-undefined
    fails: {files: {/etc/a.yml: {route: {routes: [{receiver: "null"}]}}}}
    passes: {files: {/etc/a.yml: {route: {routes: [{receiver: "null"}]}, receivers: [{name: team}, {name: "null"}]}}}
  - {rule: receiver-repeated, fails: {files: {/etc/a.yml: {receivers: [{name: team}, {name: team}]}}}, passes: {}}
  - {rule: root-route-matches, fails: {files: {/etc/a.yml: {route: {matchers: [severity=critical]}}}}, passes: {}}
  - rule: mail-server-missing
    given: {files: {/etc/a.yml: {receivers: [{name: team, email_configs: [{to: team@example.com}]}]}}}
    fails: {}
    passes: {files: {/etc/a.yml: {global: {smtp_smarthost: "mail.example.com:587"}}}}
