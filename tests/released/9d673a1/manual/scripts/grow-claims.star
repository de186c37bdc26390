# A StatefulSet's claim template cannot be changed. This grows the claims, and deletes the StatefulSet but not its pods,
# so that Helm makes it again with the new size.

def is_too_small(claim):
    return quantity(claim["spec"]["resources"]["requests"]["storage"]) < quantity(values["size"])

def main():
    name = values["statefulSet"]
    stateful_sets = kube("statefulsets.apps")
    stateful_set = stateful_sets.get(name)
    if stateful_set == None:
        return
    template = stateful_set["spec"]["volumeClaimTemplates"][0]
    if not is_too_small(template):
        return
    prefix = "%s-%s-" % (template["metadata"]["name"], name)

    def grow(claim):
        claim_name = claim["metadata"]["name"]
        if claim_name.startswith(prefix) and claim_name.removeprefix(prefix).isdigit() and is_too_small(claim):
            claim["spec"]["resources"]["requests"]["storage"] = values["size"]

    # The claims come first, so that a run that fails between the two is taken up by the next.
    kube("persistentvolumeclaims").update_all(grow)
    stateful_sets.delete(name, cascade = "orphan")
