# A StatefulSet's claim template cannot be changed. This grows the claims, and deletes the StatefulSet but not its pods,
# so that Helm makes it again with the new size. No claim can shrink, so under a smaller size they stay as they are.

def size_of(claim):
    return quantity(claim["spec"]["resources"]["requests"]["storage"])

def main():
    name = values["statefulSet"]
    stateful_sets = kube("statefulsets.apps")
    stateful_set = stateful_sets.get(name)
    if stateful_set == None:
        return
    if not values["size"]:
        fail("the hook file gives no size for the claims of " + name)
    size = quantity(values["size"])
    template = stateful_set["spec"]["volumeClaimTemplates"][0]
    if size_of(template) == size:
        return
    prefix = "%s-%s-" % (template["metadata"]["name"], name)

    def grow(claim):
        claim_name = claim["metadata"]["name"]
        if claim_name.startswith(prefix) and claim_name.removeprefix(prefix).isdigit() and size_of(claim) < size:
            claim["spec"]["resources"]["requests"]["storage"] = values["size"]

    # The claims come first, so that a run that fails between the two is taken up by the next.
    kube("persistentvolumeclaims").update_all(grow)
    stateful_sets.delete(name, cascade = "orphan")
