# windlass run steps undo -n shop -f tests/clusters/undo.values.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: wall, namespace: shop, uid: "1"}
data: {colour: blue}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: made, namespace: shop, uid: "2", resourceVersion: "5"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: shop-version, namespace: shop, uid: "3"}
data: {version: "2"}
