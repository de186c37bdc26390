//! Private keys in PKCS #8, the only form that the signing library reads. Helm's `genCA` and
//! cert-manager write older ones.

use yasna::models::ObjectIdentifier;
use yasna::{DERWriterSeq, Tag};

const RSA: &[u64] = &[1, 2, 840, 113_549, 1, 1, 1];
const ELLIPTIC_CURVE: &[u64] = &[1, 2, 840, 10_045, 2, 1];
const ED25519: &[u64] = &[1, 3, 101, 112];

/// The first private key of a PEM text, in PKCS #8, PKCS #1 or SEC 1.
pub fn from_pem(text: &str) -> Option<Vec<u8>> {
    let blocks = pem::parse_many(text).ok()?;
    let block = blocks
        .iter()
        .find(|block| block.tag().ends_with("PRIVATE KEY"))?;
    let key = block.contents();
    match block.tag() {
        "PRIVATE KEY" => Some(key.to_vec()),
        "RSA PRIVATE KEY" => Some(wrap(RSA, |algorithm| algorithm.next().write_null(), key)),
        "EC PRIVATE KEY" => {
            let curve = curve_of(key)?;
            Some(wrap(
                ELLIPTIC_CURVE,
                |algorithm| algorithm.next().write_oid(&curve),
                key,
            ))
        }
        _ => None,
    }
}

pub fn of_ed25519_seed(seed: &[u8; 32]) -> Vec<u8> {
    wrap(
        ED25519,
        |_| {},
        &yasna::construct_der(|key| key.write_bytes(seed)),
    )
}

/// The `PrivateKeyInfo` of RFC 5208.
fn wrap(oid: &[u64], parameters: impl FnOnce(&mut DERWriterSeq<'_>), key: &[u8]) -> Vec<u8> {
    yasna::construct_der(|info| {
        info.write_sequence(|info| {
            info.next().write_u8(0);
            info.next().write_sequence(|algorithm| {
                algorithm
                    .next()
                    .write_oid(&ObjectIdentifier::from_slice(oid));
                parameters(algorithm);
            });
            info.next().write_bytes(key);
        });
    })
}

/// The curve that an `ECPrivateKey` of RFC 5915 names.
fn curve_of(key: &[u8]) -> Option<ObjectIdentifier> {
    let curve = yasna::parse_der(key, |key| {
        key.read_sequence(|fields| {
            let _version = fields.next().read_u8()?;
            let _private = fields.next().read_bytes()?;
            let curve = fields
                .next()
                .read_tagged(Tag::context(0), |curve| curve.read_oid())?;
            let _public = fields.next().read_der()?;
            Ok(curve)
        })
    });
    curve.ok()
}
