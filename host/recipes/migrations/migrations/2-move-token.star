# The mail token moves from a ConfigMap to a Secret. It is removed only once the Secret holds that very token.

def main():
    mail = kube("configmaps").get("mail")
    if mail == None or "token" not in mail.get("data", {}):
        return
    token = mail["data"]["token"]
    encoded = base64.encode(token)

    # The Secret may be there already, with other keys.
    def add_token(secret):
        if secret.setdefault("data", {}).setdefault("token", encoded) != encoded:
            fail("the Secret mail and the ConfigMap mail hold different tokens; remove the one that is out of date")

    def remove_token(mail):
        if mail.get("data", {}).pop("token", token) != token:
            fail("the token in the ConfigMap mail has just changed, so it stays there")

    kube("secrets").ensure("mail", lambda: {"data": {"token": encoded}})
    kube("secrets").update("mail", add_token)
    kube("configmaps").update("mail", remove_token)
