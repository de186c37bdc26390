def main():
    secrets = kube("secrets")
    password = random.text(24)
    server = secrets.ensure("server", lambda: {"stringData": {"password": password}})
    if values.get("mended"):
        password = base64.decode(server["data"]["password"])
    secrets.ensure("client", lambda: {"stringData": {"digest": sha256(password + random.text(8))}})
