apiVersion: profile.willrun/v1
kind: Operator
name: alertmanager
summary: A route that names no receiver, and receivers that lack what they need.
sources:
  config: prometheus/alertmanager at 68fb2d575, config/config.go
detect:
  image: alertmanager
files:
  config: {flag: config.file}

rules:
  - name: receiver-undefined
    any:
      config route.receiver: {not: <config receivers.name>}
      config route.routes.receiver: {not: <config receivers.name>}
      config route.routes.routes.receiver: {not: <config receivers.name>}
    message: <setting> names a receiver that is not defined, so Alertmanager exits at start
    advice: Add the receiver. A list in your values replaces the chart's, while the chart's routes stay.
    source: config
  - name: receiver-repeated
    when: {config receivers.name: {repeats: true}}
    message: two of its receivers have the same name, so Alertmanager exits at start
    advice: Give each receiver its own name.
    source: config
  - name: root-route-matches
    any: {config route.match: set, config route.match_re: set, config route.matchers: set, config route.continue: true}
    message: its root route has <setting>, which only the routes below it may have, so Alertmanager exits at start
    advice: Move it to an entry of route.routes.
    source: config
  - name: mail-server-missing
    each: config receivers.email_configs
    when: {item smarthost: unset, config global.smtp_smarthost: unset}
    message: an email receiver has no smarthost and there is no global one, so Alertmanager exits at start
    advice: Set global.smtp_smarthost.
    source: config
