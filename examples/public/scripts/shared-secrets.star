# Gives each Secret the keys that it lacks. A key that is there is never changed.

def fill(name, make):
    def add_missing(secret):
        data = secret.setdefault("data", {})
        for key, text in make().items():
            data.setdefault(key, base64.encode(text))

    kube("secrets").ensure(name, lambda: {"stringData": make()})
    kube("secrets").update(name, add_missing)

def rails():
    keys = {name: random.text(128, alphabet = "0123456789abcdef") for name in ["secret_key_base", "otp_key_base", "db_key_base"]}
    keys["openid_connect_signing_key"] = tls.authority("unused", algorithm = "rsa")["key"]
    return {"secrets.yml": yaml.encode({"production": keys})}

def registry():
    pair = tls.authority("gitlab-issuer", algorithm = "rsa")
    return {"stringData": {"registry-auth.crt": pair["cert"], "registry-auth.key": pair["key"]}}

def main():
    fill("postgresql", lambda: {"password": random.text(64), "postgres-password": random.text(64)})
    fill("kas", lambda: {"secret": random.base64(32)})
    kube("secrets").ensure("rails", lambda: {"stringData": rails()})
    kube("secrets").ensure("registry", registry)
