#!/bin/sh
# Migration 47 as a script would do it, one object at a time. The arguments are the group to pin, as JSON, and the
# number of clusters to stop after.
set -eu
kubectl get kuberneteses.apps.cozystack.io -A -o json |
    jq -r ".items[:$2][].metadata | .namespace + \" \" + .name" |
    while read -r namespace name; do
        cluster=$(kubectl get kuberneteses.apps.cozystack.io -n "$namespace" "$name" -o json)
        if [ "$(printf %s "$cluster" | jq '.spec.nodeGroups | type == "object" and (has("md0") | not)')" = true ]; then
            kubectl patch kuberneteses.apps.cozystack.io -n "$namespace" "$name" --type merge \
                -p "{\"spec\":{\"nodeGroups\":{\"md0\":$1}}}"
        fi
    done
