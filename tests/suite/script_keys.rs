//! Certificates and random texts in scripts, judged by openssl.

use std::fs;

use serde_json::json;

use crate::harness::*;
use crate::script::Script;
use crate::script_live::secret;

/// Makes a certificate where there is none, or where it is near its end or another authority's.
const RENEW: &str = "
def make():
    ca = tls.authority('shop', algorithm = 'rsa', days = 90)
    leaf = tls.certificate(['shop.shop.svc'], ca, algorithm = 'rsa')
    random_data = {'pin': random.text(32, alphabet = '0123456789abcdef')}
    return {'stringData': dict(leaf, ca = ca['cert'], **random_data), 'data': {'seed': random.base64(32)}}

def main():
    data = kube('secrets').ensure('tls', make)['data']
    seen = tls.inspect(base64.decode(data['cert']), base64.decode(data['ca']))
    days = (time.seconds(seen['not_after']) - time.seconds(time.now()) + 3600) // 86400
    if days < 30 or not seen['signed_by']:
        fail('it must be renewed')
    print(days, 'days for', seen['dns_names'][0])
";

fn openssl(script: &Script, arguments: &str) -> Ended {
    client("openssl", arguments)
        .within(script.folder.path(""))
        .run()
}

#[test]
fn a_run_that_reads_a_secrets_certificate_shows_none_of_it_and_replays() {
    let (lab, script) = (shop_with(json!({})), Script::new(RENEW));
    let recording = script.folder.path("run.jsonl");
    for _made_and_then_found in 0..2 {
        let ran = script.on(&lab).words(format!("--record {recording}"));
        ran.exits(0)
            .says("90 days for shop.shop.svc")
            .hides("audit log");
        let recorded = fs::read_to_string(&recording).unwrap();
        assert!(
            !recorded.contains("-----BEGIN") && !recorded.contains(&secret(&lab, "tls", "pin"))
        );
        windlass(format!("test {recording}")).exits(0);
    }
    script.folder.file("tls.key", secret(&lab, "tls", "key"));
    openssl(&script, "rsa -in tls.key -check -text -noout")
        .exited(0)
        .says("2048 bit")
        .says("RSA key ok");
}

#[test]
fn in_a_sweep_a_new_certificate_is_far_from_its_end() {
    Script::new(RENEW).in_memory("sweep script run").exits(0);
}

#[test]
fn a_clients_certificate_is_for_no_server_whatever_its_authority_is_called() {
    let script = Script::main(
        "ca = {'cert': read('ca.crt'), 'key': read('ca.key')}
cert = tls.certificate([], ca, name = 'till', usages = ['client'])['cert']
return [cert, tls.inspect(cert + ca['cert'], ca), tls.inspect(ca['cert'])]",
    )
    .with(json!({"files": ["ca.crt", "ca.key"]}));
    let subject = "/DC=org/DC=example/OU=a+CN=issuing";
    let make = format!(
        "req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.crt -days 9 -multivalue-rdn -subj {subject}"
    );
    openssl(&script, &make).exited(0);
    let returned = yaml(&script.command("render script render").exits(0).stdout).remove(0);
    let [cert, leaf, authority] = items(&returned) else {
        panic!("{returned}")
    };
    script.folder.file("tls.crt", cert.as_str().unwrap());
    openssl(&script, "verify -CAfile ca.crt -purpose sslclient tls.crt").exited(0);
    openssl(&script, "verify -CAfile ca.crt -purpose sslserver tls.crt").exited(2);

    let told = |it: &serde_json::Value| json!([it["is_authority"], it["signed_by"]]);
    assert_eq!(
        [told(leaf), told(authority)],
        [json!([false, true]), json!([true, null])]
    );
    assert_eq!(leaf["subject"], "CN=till");
    assert_eq!(leaf["not_after"], authority["not_after"]);
}
