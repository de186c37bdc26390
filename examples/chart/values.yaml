# The helper's guest, from where Helm runs. A published chart names an oci:// reference here.
guest: examples/chart/shop.wasm
# The version that the migrations bring the cluster to.
schema: 2
# It can grow, and never shrinks.
shards: 1
# Whether an uninstall deletes the claims. Flux uninstalls a release whose install has failed, so it is off.
deleteData: false
