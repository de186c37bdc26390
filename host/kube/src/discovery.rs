//! Which resources the server has. Only the group in question is asked, so a broken one disturbs no
//! other, and "not installed" always rests on a fresh, positive answer.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::StatusCode;
use serde_json::Value;
use tokio::time::{Instant, sleep};
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::json::items;
use windlass_contract::names::{in_group, split_api_version, split_group};
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::Scope;
use windlass_core::resource::Resource;
use windlass_core::sync::locked;

use crate::request::{Request, root};
use crate::sender::Sender;

/// How long discovery may trail the creation of a CRD, and how long the list of groups may trail
/// its deletion.
const ESTABLISHING: Duration = Duration::from_secs(5);
const WITHDRAWING: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(100);

pub struct Discovery {
    sender: Arc<Sender>,
    /// By URL. Each has a lock of its own, so that concurrent effects share one request.
    documents: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Option<Fetched>>>>>,
    /// The groups in which this run has written a CRD, and when.
    expected: Mutex<HashMap<String, Instant>>,
}

/// When a document arrived, and what it holds: null for a 404.
type Fetched = (Instant, EffectResult<Arc<Value>>);

#[derive(Clone, Copy)]
struct Query<'a> {
    group: &'a str,
    version: Option<&'a str>,
    /// The key of a discovered resource to compare, and the value that it must have.
    wanted: (&'a str, &'a str),
    asked: Instant,
    /// Whether what arrived before `asked` will do.
    from_cache: bool,
}

enum Search {
    Found(Resource),
    NotListed,
    /// The server lists the resource under this other name.
    Misspelt(String),
    /// The version is listed among the groups, and answers 404.
    Withdrawn,
}

impl<'a> Query<'a> {
    fn of(scope: &'a Scope, from_cache: bool) -> Self {
        let (plural, group) = split_group(&scope.resource);
        Self {
            group,
            version: scope.version.as_deref(),
            wanted: ("name", plural),
            asked: Instant::now(),
            from_cache,
        }
    }
}

impl Discovery {
    pub fn new(sender: Arc<Sender>) -> Self {
        Self {
            sender,
            documents: Mutex::default(),
            expected: Mutex::default(),
        }
    }

    /// Notes that the CRD of this resource has just been written, so that discovery may still trail
    /// it.
    pub fn expect(&self, resource: &str) {
        locked(&self.expected).insert(split_group(resource).1.to_owned(), Instant::now());
    }

    fn expects(&self, group: &str) -> bool {
        locked(&self.expected)
            .get(group)
            .is_some_and(|since| since.elapsed() < ESTABLISHING)
    }

    pub async fn api(&self, scope: &Scope) -> EffectResult<Resource> {
        self.find_resource(Query::of(scope, true)).await
    }

    pub async fn api_afresh(&self, scope: &Scope) -> EffectResult<Resource> {
        self.find_resource(Query::of(scope, false)).await
    }

    pub async fn api_of_kind(&self, api_version: &str, kind: &str) -> EffectResult<Resource> {
        let (group, version) = split_api_version(api_version);
        self.find(Query {
            group,
            version: Some(version),
            wanted: ("kind", kind),
            asked: Instant::now(),
            from_cache: true,
        })
        .await
    }

    /// The resources of an API group, at any of its versions.
    pub async fn resources_of(&self, group: &str) -> EffectResult<BTreeSet<String>> {
        let query = Query {
            group,
            version: None,
            wanted: ("name", ""),
            asked: Instant::now(),
            from_cache: false,
        };
        let mut resources = BTreeSet::new();
        for version in self.versions(query).await? {
            let document = self
                .document(root(group, &version), "APIResourceList", query)
                .await?;
            if document.is_null() {
                return Err(Reason::Unavailable.because(format_args!(
                    "its version {version} is listed, and not served"
                )));
            }
            let plurals = items(&document["resources"])
                .iter()
                .filter_map(|resource| resource["name"].as_str());
            resources.extend(
                plurals
                    .filter(|plural| !plural.contains('/'))
                    .map(|plural| in_group(plural, group)),
            );
        }
        Ok(resources)
    }

    async fn find_resource(&self, query: Query<'_>) -> EffectResult<Resource> {
        match (self.find(query).await, query.version) {
            (Err(error), Some(version)) if error.reason == Reason::NotInstalled => {
                let at_any_version = Query {
                    version: None,
                    ..query
                };
                Err(self.find(at_any_version).await?.not_at(version))
            }
            (found, _) => found,
        }
    }

    async fn find(&self, mut query: Query<'_>) -> EffectResult<Resource> {
        let began = query.asked;
        loop {
            match self.search(query).await? {
                Search::Found(api) => return Ok(api),
                _ if query.from_cache => {
                    query.from_cache = false;
                    continue;
                }
                _ if self.expects(query.group) => {}
                Search::NotListed => {
                    return Err(Reason::NotInstalled.because("discovery does not list it"));
                }
                // To call it "not installed" would let an optional step pass, with the objects
                // still there.
                Search::Misspelt(resource) => {
                    return Err(Reason::Invalid
                        .because(format_args!("the server calls this resource `{resource}`")));
                }
                Search::Withdrawn if began.elapsed() < WITHDRAWING => {}
                Search::Withdrawn => {
                    return Err(
                        Reason::Unavailable.because("its API group is listed, and not served")
                    );
                }
            }
            sleep(PAUSE).await;
            query.asked = Instant::now();
        }
    }

    async fn search(&self, query: Query<'_>) -> EffectResult<Search> {
        let versions = match query.version {
            Some(version) => vec![version.to_owned()],
            None => self.versions(query).await?,
        };
        let mut misspelt = None;
        for version in versions {
            let document = self
                .document(root(query.group, &version), "APIResourceList", query)
                .await?;
            if document.is_null() && self.versions(query).await?.contains(&version) {
                return Ok(Search::Withdrawn);
            }
            let resources = items(&document["resources"]);
            let name = |resource: &Value| resource["name"].as_str().unwrap_or_default().to_owned();
            let (key, wanted) = query.wanted;
            if let Some(found) = resources
                .iter()
                .find(|found| found[key] == wanted && !name(found).contains('/'))
            {
                let plural = name(found);
                let kind = found.kind();
                let has = |subresource| {
                    let wanted = format!("{plural}/{subresource}");
                    resources.iter().any(|other| other["name"] == wanted)
                };
                let api = Resource::new(
                    &in_group(&plural, query.group),
                    &version,
                    kind,
                    found["namespaced"] == true,
                );
                return Ok(Search::Found(Resource {
                    has_status: has("status"),
                    has_scale: has("scale"),
                    ..api
                }));
            }
            if key == "name"
                && let Some(meant) = resources
                    .iter()
                    .find(|resource| is_also_called(resource, wanted))
            {
                misspelt = Some(in_group(&name(meant), query.group));
            }
        }
        if misspelt.is_none() {
            misspelt = self.without_version(query).await?;
        }
        Ok(misspelt.map_or(Search::NotListed, Search::Misspelt))
    }

    /// `plural.group`, if the query is for `plural.version.group`, which kubectl would take.
    async fn without_version(&self, query: Query<'_>) -> EffectResult<Option<String>> {
        let (version, group) = split_group(query.group);
        let ("name", plural) = query.wanted else {
            return Ok(None);
        };
        if !version.starts_with('v') || !group.contains('.') {
            return Ok(None);
        }
        let versions = self.versions(Query { group, ..query }).await?;
        Ok(versions
            .iter()
            .any(|served| served == version)
            .then(|| in_group(plural, group)))
    }

    /// The group's versions, in the server's order of preference.
    async fn versions(&self, query: Query<'_>) -> EffectResult<Vec<String>> {
        if query.group.is_empty() {
            return Ok(vec!["v1".into()]);
        }
        let document = self.document("/apis".into(), "APIGroupList", query).await?;
        if document.is_null() {
            return Err(Reason::Unavailable
                .because("the server has no /apis; is it a Kubernetes apiserver?"));
        }
        let group = items(&document["groups"])
            .iter()
            .filter(|group| group["name"] == query.group);
        Ok(group
            .flat_map(|group| items(&group["versions"]))
            .filter_map(|v| Some(v["version"].as_str()?.to_owned()))
            .collect())
    }

    async fn document(
        &self,
        url: String,
        kind: &str,
        query: Query<'_>,
    ) -> EffectResult<Arc<Value>> {
        let entry = locked(&self.documents)
            .entry(url.clone())
            .or_default()
            .clone();
        let mut entry = entry.lock().await;
        if let Some((arrived, document)) = &*entry
            && (*arrived >= query.asked || (query.from_cache && document.is_ok()))
        {
            return document.clone();
        }
        let document = match self.sender.call::<Value>(&Request::read(url.clone())).await {
            Ok(document) if document.kind() == kind => Ok(Arc::new(document)),
            Ok(_) => Err(Reason::Unavailable.because(format_args!("{url} is no {kind}"))),
            Err(failure) if failure.cause.code() == Some(StatusCode::NOT_FOUND) => {
                Ok(Arc::default())
            }
            Err(failure) => Err(failure.into()),
        };
        *entry = Some((Instant::now(), document.clone()));
        document
    }
}

/// Whether kubectl would take `name` for a discovered resource: as its singular, its kind or a
/// short name.
fn is_also_called(resource: &Value, name: &str) -> bool {
    let is_subresource = resource["name"]
        .as_str()
        .is_some_and(|plural| plural.contains('/'));
    let has_short_name = items(&resource["shortNames"])
        .iter()
        .any(|short| short == name);
    !is_subresource
        && (resource["singularName"] == name
            || resource.kind().eq_ignore_ascii_case(name)
            || has_short_name)
}
