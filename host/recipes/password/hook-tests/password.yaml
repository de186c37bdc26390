about: An install makes the password.
play:
- do: install
  expect:
    objects: [{kind: Secret, metadata: {name: demo-db}}]
---
about: The password stays through an upgrade, a rollback and a reinstall.
cluster:
- {apiVersion: v1, kind: Secret, metadata: {name: demo-db}, stringData: {password: as-the-database-has-it}}
play:
- do: install
- do: upgrade
- do: rollback
- do: uninstall
- do: install
  expect:
    objects: [{kind: Secret, metadata: {name: demo-db}, stringData: {password: as-the-database-has-it}}]
---
about: The password moves from a template to the hook.
play:
- {do: install, chart: password-before}
- do: upgrade
  expect:
    objects: [{kind: Secret, metadata: {name: demo-db}, stringData: {password: from-the-template}}]
---
about: The password moves from a template to the hook under Argo CD, and stays through two syncs.
play:
- {do: sync, chart: password-before}
- do: sync
- do: sync
  expect:
    # With this mark, Argo CD also leaves it when the Application is deleted.
    objects: [{kind: Secret, metadata: {name: demo-db, annotations: {helm.sh/resource-policy: keep}}, stringData: {password: from-the-template}}]
