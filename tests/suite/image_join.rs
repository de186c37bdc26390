//! Images of several architectures under one tag. They are tiny, since only their manifests matter here.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};
use windlass::{Image, ImageFile, ImageTag};

use crate::docker_registry::DockerRegistry;
use crate::harness::*;

fn image(architecture: &str, text: &str) -> Image {
    Image::new(architecture, json!({}), &[ImageFile::data("file", text)]).unwrap()
}

fn tag(registry: &DockerRegistry, name: &str) -> ImageTag {
    format!("{}/{name}", registry.address).parse().unwrap()
}

/// The digest of the image that skopeo pulls for an architecture.
fn pulled(tag: &ImageTag, architecture: &str) -> String {
    xtask::debian("skopeo").unwrap();
    let scratch = Scratch::new();
    let folder = scratch.path("pulled");
    let copy = format!("copy --src-tls-verify=false docker://{tag} dir:{folder}");
    client("skopeo", format!("--override-arch {architecture} {copy}")).exits(0);
    let digest = client("skopeo", format!("manifest-digest {folder}/manifest.json"));
    digest.exits(0).stdout.trim().to_owned()
}

#[tokio::test]
async fn a_join_replaces_its_own_architecture_and_keeps_the_other() {
    let scratch = Scratch::new();
    let registry = DockerRegistry::start(&scratch, json!({}));
    let tag = tag(&registry, "windlass:1");
    let [amd, arm, newer] = [
        image("amd64", "a"),
        image("arm64", "b"),
        image("arm64", "c"),
    ];
    assert_eq!(tag.push(&amd, false).await.unwrap(), amd.digest());
    for joined in [&arm, &newer] {
        tag.join(joined, false).await.unwrap();
        assert_eq!(pulled(&tag, "amd64"), amd.digest());
        assert_eq!(pulled(&tag, "arm64"), joined.digest());
    }
}

#[tokio::test]
async fn two_joins_at_once_keep_both() {
    let scratch = Scratch::new();
    let registry = DockerRegistry::start(&scratch, json!({}));
    let tag = tag(&registry, "windlass:1");
    let [amd, arm] = [image("amd64", "a"), image("arm64", "b")];
    tokio::try_join!(tag.join(&amd, false), tag.join(&arm, false)).unwrap();
    assert_eq!(pulled(&tag, "amd64"), amd.digest());
    assert_eq!(pulled(&tag, "arm64"), arm.digest());
}

#[tokio::test]
async fn a_join_leaves_a_tag_that_names_no_image() {
    let scratch = Scratch::new();
    let registry = DockerRegistry::start(&scratch, json!({}));
    let tag = tag(&registry, "guest:1");
    windlass(format!("push host/bundled/steps.wasm oci://{tag}")).exits(0);
    let error = tag.join(&image("amd64", "a"), false).await.unwrap_err();
    assert!(format!("{error:#}").contains("names no image"), "{error:#}");
}

/// A registry that takes any write, and gives these answers to the reads of its tag, and after them what was last
/// written there. The channel gets each such write.
fn scripted(answers: Vec<(u16, String)>) -> (ImageTag, Receiver<Value>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let tag = format!("{}/windlass:1", listener.local_addr().unwrap());
    let (sender, writes) = mpsc::channel();
    std::thread::spawn(move || {
        let (mut answers, mut written) = (answers.into_iter(), String::new());
        for stream in listener.incoming().flatten() {
            let mut reader = BufReader::new(&stream);
            let lines = reader.by_ref().lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let length = head
                .iter()
                .find_map(|it| it.strip_prefix("content-length: "));
            let mut body = vec![0; length.map_or(0, |it| it.parse().unwrap())];
            reader.read_exact(&mut body).unwrap();
            let (status, reply) = match head[0].split(' ').collect::<Vec<_>>()[..2] {
                ["GET", "/v2/windlass/manifests/1"] => {
                    answers.next().unwrap_or((200, written.clone()))
                }
                ["PUT", "/v2/windlass/manifests/1"] => {
                    written = String::from_utf8(body).unwrap();
                    sender
                        .send(serde_json::from_str(&written).unwrap())
                        .unwrap();
                    (201, String::new())
                }
                ["PUT", _] => (201, String::new()),
                ["POST", _] => (202, String::new()),
                _ => (200, String::new()),
            };
            let headers = format!(
                "location: /upload\r\nconnection: close\r\ncontent-length: {}",
                reply.len()
            );
            write!(&stream, "HTTP/1.1 {status} \r\n{headers}\r\n\r\n{reply}").unwrap();
        }
    });
    (tag.parse().unwrap(), writes)
}

fn refusal(status: u16, code: &str) -> (u16, String) {
    (status, json!({"errors": [{"code": code}]}).to_string())
}

#[tokio::test]
async fn a_tag_that_cannot_be_read_is_not_written() {
    for answer in [
        refusal(401, "UNAUTHORIZED"),
        refusal(403, "DENIED"),
        refusal(429, "TOOMANYREQUESTS"),
        refusal(500, "MANIFEST_UNKNOWN"),
        (404, "a proxy's page".into()),
        (200, "a login page".into()),
        (200, "{}".into()),
    ] {
        let (tag, writes) = scripted(vec![answer.clone()]);
        let error = tag.join(&image("amd64", "a"), true).await.unwrap_err();
        assert_eq!(error.to_string(), "the tag was left as it is", "{answer:?}");
        assert_eq!(writes.try_iter().count(), 0, "{answer:?}");
    }
}

#[tokio::test]
async fn a_join_that_another_has_overwritten_is_made_again() {
    let other =
        json!({"digest": "sha256:other", "platform": {"os": "linux", "architecture": "arm64"}});
    let overwritten = json!({"schemaVersion": 2, "manifests": [other]}).to_string();
    let (tag, writes) = scripted(vec![refusal(404, "MANIFEST_UNKNOWN"), (200, overwritten)]);
    let amd = image("amd64", "a");
    tag.join(&amd, true).await.unwrap();
    let digests = |index: Value| {
        items(&index["manifests"])
            .iter()
            .map(|it| it["digest"].clone())
            .collect()
    };
    assert_eq!(
        writes.try_iter().map(digests).collect::<Vec<Value>>(),
        [json!([amd.digest()]), json!([amd.digest(), "sha256:other"])]
    );
}
