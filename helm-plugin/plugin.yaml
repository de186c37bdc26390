# A Helm 4 plugin that runs the windlass on PATH: `helm plugin install helm-plugin`.
apiVersion: v1
type: postrenderer/v1
name: windlass
version: 0.2.0
runtime: subprocess
runtimeConfig:
  platformCommand:
  - command: windlass
    args: [post-render, --fail-in-output]
