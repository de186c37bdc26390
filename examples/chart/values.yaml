# What `windlass build examples/guest` writes. A published chart names an oci:// reference here.
guest: examples/guest/shop.wasm
# The image with the windlass binary. If empty, windlass:VERSION.
image: ""
# The version that the migrations bring the cluster to.
schema: 2
# It can grow, and never shrinks.
shards: 1
