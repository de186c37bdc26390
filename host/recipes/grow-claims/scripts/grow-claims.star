# A StatefulSet's claim template cannot be changed. This grows the claims, and deletes the StatefulSet but not its pods,
# so that Helm makes it again with the new size. No claim can shrink, so under a smaller size they stay as they are.

def size_of(claim):
    return quantity(claim["spec"]["resources"]["requests"]["storage"])

def template_of(stateful_set):
    templates = stateful_set["spec"].get("volumeClaimTemplates", [])
    for template in templates:
        if len(templates) == 1 or template["metadata"]["name"] == values["template"]:
            return template
    fail("the StatefulSet %s has no claim template %s" % (values["statefulSet"], values["template"]))

def main():
    name = values["statefulSet"]
    stateful_sets = kube("statefulsets.apps")
    stateful_set = stateful_sets.get(name)
    if stateful_set == None:
        return
    if not values["size"]:
        fail("the hook file gives no size for the claims of " + name)
    size = quantity(values["size"])
    template = template_of(stateful_set)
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
