global: {imageRegistry: mirror.example.org, imagePullSecrets: [{name: login}]}
windlass:
  image: {registry: example.org, repository: tools/windlass, tag: 0.1.0, digest: '', pullPolicy: IfNotPresent}
  resources: {limits: {memory: 300Mi}}
  pod:
    metadata: {labels: {sidecar.istio.io/inject: "false"}}
    spec: {tolerations: [{operator: Exists}]}
