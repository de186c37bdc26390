# Keeps a webhook's certificate valid, and trusted by all that call it.
#
# Each certificate has an authority of its own, whose key is not kept. So a renewal takes three steps, and a run that fails
# between two is taken up by the next:
#
#   1. The new pair waits in the Secret, and its authority joins the old one in ca.crt.
#   2. The callers trust both.
#   3. The new pair takes the old one's place.

DNS_NAME = "%s.%s.svc" % (values["service"], namespace)
END = "-----END CERTIFICATE-----\n"

def new_pair():
    authority = tls.authority(release + " webhook authority", days = values["days"])
    server = tls.certificate([DNS_NAME], authority, days = values["days"])
    return authority["cert"], server["cert"], server["key"]

def new_secret():
    authority, cert, key = new_pair()
    return {"type": "kubernetes.io/tls", "stringData": {"ca.crt": authority, "tls.crt": cert, "tls.key": key}}

def is_good(cert, bundle):
    if not cert or not bundle:
        return False
    seen = tls.inspect(cert, authority = bundle)
    days_left = (time.seconds(seen["not_after"]) - time.seconds(time.now())) // 86400
    return seen["signed_by"] and DNS_NAME in seen["dns_names"] and days_left >= values["renewDaysBefore"]

def vouching_for(cert, bundle):
    """What a caller must trust while the server still shows `cert`: its authority, or else the certificate itself."""
    if not cert:
        return ""
    authorities = [part + END for part in (bundle.strip() + "\n").split(END) if "BEGIN CERTIFICATE" in part]
    return "".join([one for one in authorities if tls.inspect(cert, authority = one)["signed_by"]]) or cert

def prepare(secret):
    data = secret.setdefault("data", {})
    cert, bundle = base64.decode(data.get("tls.crt", "")), base64.decode(data.get("ca.crt", ""))
    if "next.crt" in data or is_good(cert, bundle):
        return
    if not cert:
        # These are the keys of kube-webhook-certgen, whose certificate the server shows until its pods are replaced.
        cert, bundle = base64.decode(data.get("cert", "")), base64.decode(data.get("ca", ""))
    authority, next_cert, next_key = new_pair()
    data["ca.crt"] = base64.encode(authority + vouching_for(cert, bundle))
    data["next.crt"] = base64.encode(next_cert)
    data["next.key"] = base64.encode(next_key)

def links_to_service(caller):
    """The parts of a caller that name the Service. Each takes a `caBundle`."""
    spec = caller.get("spec", {})
    links = [webhook["clientConfig"] for webhook in caller.get("webhooks", [])]
    links += [spec, spec.get("conversion", {}).get("webhook", {}).get("clientConfig", {})]
    services = [link.get("service") or {} for link in links]
    return [link for link, to in zip(links, services) if (to.get("name"), to.get("namespace")) == (values["service"], namespace)]

def trust(bundle):
    """Returns how many callers there are."""

    def set_bundle(caller):
        for link in links_to_service(caller):
            link["caBundle"] = bundle
            link.pop("insecureSkipTLSVerify", None)

    count = 0
    for resource, names in values["callers"].items():
        for name in names:
            callers = kube(resource, cluster_wide = True)
            caller = callers.get(name)
            if caller and links_to_service(caller):
                callers.update(name, set_bundle)
                count += 1
    return count

def main():
    secrets = kube("secrets")
    secrets.ensure(values["secret"], new_secret)
    secrets.update(values["secret"], prepare)
    prepared = secrets.get(values["secret"])["data"]

    if not trust(prepared["ca.crt"]) and values["expectsCallers"]:
        warn("nothing that the hook file names calls the Service %s, so nothing trusts its certificate" % values["service"])

    def promote(secret):
        data = secret["data"]
        if "next.crt" not in data and data["ca.crt"] == prepared["ca.crt"]:
            return
        if data != prepared:
            fail("another writer has changed the certificate meanwhile; run this hook again")
        data["tls.crt"], data["tls.key"] = data.pop("next.crt"), data.pop("next.key")
        print("renewed the certificate for", DNS_NAME)

    secrets.update(values["secret"], promote)
