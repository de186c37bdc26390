# Makes the authority once, and each certificate anew when it has less than 90 days left.

def new_authority():
    authority = tls.authority("Cilium CA", algorithm = "rsa")
    return {"stringData": {"ca.crt": authority["cert"], "ca.key": authority["key"]}}

def keep_valid(secret_name, wanted, authority):
    def new_data():
        pair = tls.certificate([wanted["name"]], authority, days = 365, name = wanted["name"], usages = wanted["usages"])
        texts = {"ca.crt": authority["cert"], "tls.crt": pair["cert"], "tls.key": pair["key"]}
        return {key: base64.encode(text) for key, text in texts.items()}

    def renew(secret):
        seen = tls.inspect(base64.decode(secret["data"]["tls.crt"]), authority = authority)
        if not seen["signed_by"] or time.seconds(seen["not_after"]) - time.seconds(time.now()) < time.seconds("90d"):
            secret["data"] = new_data()

    kube("secrets").ensure(secret_name, lambda: {"type": "kubernetes.io/tls", "data": new_data()})
    kube("secrets").update(secret_name, renew)

def main():
    data = kube("secrets").ensure("cilium-ca", new_authority)["data"]
    authority = {"cert": base64.decode(data["ca.crt"]), "key": base64.decode(data["ca.key"])}
    for secret_name, wanted in values["certificates"].items():
        keep_valid(secret_name, wanted, authority)
