//! Showing a cluster in memory to Helm, so that `lookup` and `.Capabilities` see it. This server only reads.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use windlass_contract::names::{in_group, split_group};
use windlass_contract::scope::Scope;
use windlass_core::error::Error;
use windlass_core::resource::Resource;
use windlass_core::store::snapshot::Snapshot;
use windlass_kube::plane::random_token;

use crate::rehearse::stand_in::StandIn;

/// The version whose kinds the store knows.
const KUBERNETES_MINOR: &str = "34";
const GROUP_LIST: &str = "APIGroupDiscoveryList";
const LONGEST_HEAD: u64 = 64 * 1024;
const IDLE: Duration = Duration::from_secs(300);

pub struct LookupServer {
    address: SocketAddr,
    url: String,
    is_closed: Arc<AtomicBool>,
}

impl LookupServer {
    pub fn start(cluster: Arc<StandIn>) -> Result<Self, Error> {
        let cannot = |error| Error::input("a port on loopback, for Helm's `lookup`", error);
        let listener = TcpListener::bind("127.0.0.1:0").map_err(cannot)?;
        let address = listener.local_addr().map_err(cannot)?;
        // A dump may hold secrets, and Helm sends no token without TLS. So the URL is what others cannot guess.
        let root = format!("/{}", random_token()?);
        let server = Self {
            address,
            url: format!("http://{address}{root}"),
            is_closed: Arc::default(),
        };
        let is_closed = server.is_closed.clone();
        thread::spawn(move || {
            let callers = listener.incoming().take_while(|_| !is_closed.load(Relaxed));
            for stream in callers.flatten() {
                let (cluster, root) = (cluster.clone(), root.clone());
                thread::spawn(move || converse(&stream, &root, &cluster));
            }
        });
        Ok(server)
    }

    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for LookupServer {
    fn drop(&mut self) {
        self.is_closed.store(true, Relaxed);
        // This wakes the thread that waits for a caller.
        TcpStream::connect(self.address).ok();
    }
}

/// Answers until the caller hangs up, or sends anything but a GET below `root`.
fn converse(mut stream: &TcpStream, root: &str, cluster: &StandIn) -> io::Result<()> {
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(IDLE))?;
    let mut reader = BufReader::new(stream);
    loop {
        let lines = reader.by_ref().take(LONGEST_HEAD).lines();
        let head: Vec<String> = lines
            .take_while(|line| !line.as_ref().is_ok_and(String::is_empty))
            .collect::<io::Result<_>>()?;
        let request = head.first().and_then(|line| line.strip_prefix("GET "));
        let Some((target, _)) = request.and_then(|it| it.strip_prefix(root)?.split_once(' '))
        else {
            return Ok(());
        };
        let (status, body) = match cluster.with_objects(|it| answer(target, it)).flatten() {
            Some(body) => ("200 OK", body),
            None => ("404 Not Found", not_found()),
        };
        let mut media = "application/json".to_owned();
        if body["kind"] == GROUP_LIST {
            media += &format!(";g=apidiscovery.k8s.io;v=v2;as={GROUP_LIST}");
        }
        let body = body.to_string();
        let length = body.len();
        let reply = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {media}\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        stream.write_all(reply.as_bytes())?;
    }
}

fn answer(target: &str, objects: &Snapshot) -> Option<Value> {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let segments: Vec<String> = path.split('/').skip(1).map(decoded).collect();
    let segments: Vec<&str> = segments.iter().map(String::as_str).collect();
    let served = objects.served();
    let (group, version, rest) = match segments.as_slice() {
        ["version"] => {
            let git_version = format!("v1.{KUBERNETES_MINOR}.0");
            return Some(
                json!({"major": "1", "minor": KUBERNETES_MINOR, "gitVersion": git_version}),
            );
        }
        [root @ ("api" | "apis")] => return Some(groups(&served, *root == "api")),
        ["api", version, rest @ ..] => ("", version, rest),
        ["apis", group, version, rest @ ..] => (*group, version, rest),
        _ => return None,
    };
    let is_here =
        |api: &&Resource| split_group(&api.resource).1 == group && api.version == *version;
    let here: Vec<&Resource> = served.iter().filter(is_here).collect();
    let (namespace, plural, name) = match rest {
        [] => return resources(&here),
        [plural] => (None, plural, None),
        [plural, name] => (None, plural, Some(name)),
        ["namespaces", namespace, plural] => (Some(namespace), plural, None),
        ["namespaces", namespace, plural, name] => (Some(namespace), plural, Some(name)),
        _ => return None,
    };
    let api = here
        .iter()
        .find(|it| it.resource == in_group(plural, group))?;
    let selector = query
        .split('&')
        .find_map(|it| it.strip_prefix("labelSelector="));
    let scope = Scope {
        resource: api.resource.clone().into(),
        namespace: namespace.map(ToString::to_string),
        name: name.map(ToString::to_string),
        labels: selector.map(|selector| decoded(&selector.replace('+', " "))),
        ..Scope::default()
    };
    if name.is_some() {
        return objects.store.get(api, &scope).ok();
    }
    Some(json!({
        "apiVersion": api.api_version(),
        "kind": format!("{}List", api.kind),
        "metadata": {},
        "items": objects.store.all(api, &scope).ok()?,
    }))
}

/// The core group, or all others, in the aggregated form. Helm asks several times in one render.
fn groups(served: &[Resource], is_core: bool) -> Value {
    let mut groups = BTreeMap::<&str, Vec<(&str, Vec<Value>)>>::new();
    for api in served {
        let (plural, group) = split_group(&api.resource);
        let resource = json!({
            "resource": plural,
            "responseKind": {"group": group, "version": api.version, "kind": api.kind},
            "scope": if api.namespaced { "Namespaced" } else { "Cluster" },
            "verbs": ["get", "list"],
        });
        let versions = groups.entry(group).or_default();
        match versions.iter_mut().find(|(name, _)| *name == api.version) {
            Some((_, resources)) => resources.push(resource),
            None => versions.push((&api.version, vec![resource])),
        }
    }
    groups.retain(|name, _| name.is_empty() == is_core);
    let items = groups.into_iter().map(|(name, versions)| {
        let versions = versions.iter().map(|(version, resources)| {
            json!({"version": version, "resources": resources, "freshness": "Current"})
        });
        json!({"metadata": {"name": name}, "versions": Value::from_iter(versions)})
    });
    json!({"apiVersion": "apidiscovery.k8s.io/v2", "kind": GROUP_LIST, "items": Value::from_iter(items)})
}

fn resources(apis: &[&Resource]) -> Option<Value> {
    let listed = apis.iter().map(|api| {
        let plural = split_group(&api.resource).0;
        json!({"name": plural, "kind": api.kind, "namespaced": api.namespaced, "verbs": ["get", "list"]})
    });
    Some(json!({
        "kind": "APIResourceList",
        "groupVersion": apis.first()?.api_version(),
        "resources": Value::from_iter(listed),
    }))
}

fn not_found() -> Value {
    json!({
        "apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "NotFound", "code": 404,
        "message": "the server could not find the requested resource",
    })
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
