def secret(pair):
    return {"stringData": {"tls.crt": pair["cert"], "tls.key": pair["key"]}}

def main():
    secrets = kube("secrets")
    authority = tls.authority("shop")
    stored = secrets.ensure("authority", lambda: secret(authority))["data"]
    if values.get("mended"):
        authority = {"cert": base64.decode(stored["tls.crt"]), "key": base64.decode(stored["tls.key"])}
    secrets.ensure("server", lambda: secret(tls.certificate(["web.shop.svc"], authority)))
