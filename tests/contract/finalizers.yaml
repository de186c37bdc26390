steps:
- ok: {write: {to: &held {resource: configmaps, namespace: shop, name: held}, action: {delete: Background}}}
- ok: {get: *held}
- ok: {write: {to: *held, action: {delete: Background}}}
- Conflict: {write: {to: *held, action: {create: {}}}}
- Invalid: {write: {to: *held, action: {merge: {metadata: {finalizers: [contract.test/hold, contract.test/more]}}}}}
- ok: {write: {to: *held, action: {merge: {data: {still: writable}}}}}
- ok: {list: {of: *held}}
- ok: {write: {to: *held, action: {jsonPatch: [{op: remove, path: /metadata/finalizers/0}]}}}
- NotFound: {get: *held}
