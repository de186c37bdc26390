entries:
- of: {resource: configmaps, namespace: shop, name: made}
  uid: "2"
  remedy: {delete: {revision: {version: "5"}, left: {}, migration: 1}}
- of: {resource: configmaps, namespace: shop, name: wall}
  uid: "1"
  remedy:
    setBack: [{path: [data, colour], old: {value: ochre}, wrote: [{value: blue}], revision: {}, migration: 1}]
ledger: {of: {resource: configmaps, namespace: shop, name: shop-version}, uid: "3", key: version, from: 1, to: 2}
