# windlass run steps remove-result --release demo -n shop --set resource=configmaps,name=site,key=values.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: site
  namespace: shop
  annotations:
    windlass.dev/results: '{"keys":{"values.yaml":{"release":"demo","startedMs":1}},"made":true}'
data:
  licence: only-copy
  values.yaml: |
    value: 3
