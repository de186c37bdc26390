# windlass render kubernetes node-groups --set nodeGroups.gpu.maxReplicas=4
# This helper reads no object.
