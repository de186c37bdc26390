steps:
- ok: {discover: {resource: widgets.contract.test}}
- ok: {discover: {resource: namespaces}}
- ok: {discover: {resource: horizontalpodautoscalers.autoscaling}}
- ok: {discoverKind: {apiVersion: apps/v1, kind: Deployment}}
- NotInstalled: {discover: {resource: gadgets.contract.test}}
- Invalid: {list: {of: {resource: widgets.contract.test, version: v2}}}
- NotInstalled: {list: {of: {resource: gadgets.contract.test, version: v2}}}
- NotInstalled: {discoverKind: {apiVersion: contract.test/v2, kind: Widget}}
- NotInstalled: {discoverKind: {apiVersion: nowhere.test/v1, kind: Widget}}
- NotInstalled: {list: {of: {resource: gadgets.nowhere.test}}}
- ok: {get: {resource: configmaps, namespace: shop, name: a}}
- ok: {get: {resource: configmaps, namespace: shop, name: a, metadataOnly: true}}
- NotFound: {get: {resource: configmaps, namespace: shop, name: none}}
- NotFound: {get: {resource: configmaps, namespace: none, name: a}}
- Invalid: {get: {resource: configmaps, name: a}}
- Invalid: {get: {resource: namespaces, namespace: shop, name: shop}}
- ok: {list: {of: {resource: configmaps, namespace: shop}}}
- ok: {list: {of: {resource: configmaps, namespace: none}}}
- ok: {list: {of: {resource: configmaps, labels: app=web}}}
- ok: {list: {of: {resource: configmaps, labels: 'app in (web, db),!tier', metadataOnly: true}}}
- ok: {list: {of: {resource: configmaps, namespace: shop, labels: app!=web}}}
- ok: {list: {of: {resource: configmaps, name: a}}}
- ok: {list: {of: {resource: configmaps, labels: app, fields: metadata.namespace!=shop}}}
- ok: {list: {of: {resource: widgets.contract.test}}}
- ok:
    wait:
      timeoutMs: 100
      targets:
      - {of: {resource: configmaps, namespace: shop, name: a}, until: {present: [{in: {field: [data, k], values: ['1']}}]}}
      - {of: {resource: configmaps, namespace: shop, name: b}, until: absent}
      - {of: {resource: configmaps, namespace: shop, name: none}, until: {present: []}}
      - {of: {resource: configmaps, namespace: shop, name: a}, until: {gone: [another-uid]}}
      - {of: {resource: gadgets.nowhere.test}, until: absent}
      - {of: {resource: gadgets.nowhere.test}, until: {present: []}}
