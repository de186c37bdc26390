# The mail token moves from a ConfigMap to a Secret. It is removed only once the Secret stands.

def remove_token(mail):
    mail["data"].pop("token", None)

def main():
    mail = kube("configmaps").get("mail")
    if mail == None or "token" not in mail.get("data", {}):
        return
    kube("secrets").ensure("mail", lambda: {"stringData": {"token": mail["data"]["token"]}})
    kube("configmaps").update("mail", remove_token)
