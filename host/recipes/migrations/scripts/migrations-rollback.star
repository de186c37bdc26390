# Refuses a rollback to a revision that does not know the data as a later migration has left it.

def main():
    ledger = kube("configmaps").get(values["ledger"])
    if ledger == None:
        return

    # The ledger holds the number of the next migration.
    done = int(ledger["data"]["version"]) - 1
    if done > values["last"]:
        fail(("migration %d has run, and this revision knows only those up to %d. Take it back with `windlass history` and " +
              "`windlass undo`, or roll back with --no-hooks") % (done, values["last"]))
