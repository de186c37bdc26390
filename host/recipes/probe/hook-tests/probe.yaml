about: The test passes while the Service answers, after an install, an upgrade from a curl pod, and a rollback.
values: {fullnameOverride: demo}
cluster:
- {apiVersion: windlass.dev/v1, kind: Answer, metadata: {name: shop}, service: demo, path: /, status: 200}
play:
- {do: install, chart: probe-before}
- do: upgrade
- do: test
- do: upgrade
- do: rollback
- {do: test, expect: {hooks: [probe]}}
---
about: The test fails if the Service answers with an error.
values: {fullnameOverride: demo}
cluster:
- {apiVersion: windlass.dev/v1, kind: Answer, metadata: {name: shop}, service: demo, path: /, status: 503}
play:
- do: install
- {do: test, expect: {fails: "503"}}
---
about: Argo CD runs no test, so a Service that fails stops no sync.
values: {fullnameOverride: demo}
cluster:
- {apiVersion: windlass.dev/v1, kind: Answer, metadata: {name: shop}, service: demo, path: /, status: 503}
play:
- do: sync
- do: sync
