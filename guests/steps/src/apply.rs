//! The `apply` verb.

use std::fmt::{self, Display};

use windlass_contract::glob::is_glob;
use windlass_contract::object::{unlisted, with_last_line_ended};
use windlass_sdk::discovery::api_of_kind;
use windlass_sdk::prelude::*;
use windlass_sdk::{Api, feature, files_matching, parse_yaml, read_file, send_all};

use crate::action::Action;
use crate::node::Node;
use crate::syntax::{self, Syntax};
use crate::target::release_namespace;

/// How many objects are handed to the host at a time.
const BATCH_SIZE: usize = 128;

pub struct Apply {
    paths: Vec<String>,
    manifests: Vec<Manifest>,
    force: bool,
}

impl Apply {
    pub fn parse(node: &Node) -> Result<Self> {
        node.expect_keys(&[&["files", "force"]])?;
        let force = node.flag("force", false)?;
        let files = node.required("files")?;
        let paths = files.each(Node::text)?;
        Ok(Self {
            paths,
            manifests: files.each(read_all)?.into_iter().flatten().collect(),
            force,
        })
    }
}

impl Action for Apply {
    fn needs(&self, mut needs: Needs) -> Needs {
        for manifest in &self.manifests {
            needs = needs.allow_apply(
                &manifest.api_version,
                &manifest.kind,
                &manifest.namespace,
                &manifest.name,
            );
        }
        if self.paths.iter().any(|path| is_glob(path)) {
            needs = needs.requires(feature::FILE_GLOBS);
        }
        needs.applies_whole_objects()
    }

    /// Kind after kind, since an object may need the Namespace or the CRD before it.
    fn run(&self) -> Result<Vec<Error>, Error> {
        let of_one_kind = self
            .manifests
            .chunk_by(|a, b| a.api_version == b.api_version && a.kind == b.kind);
        let mut errors = Vec::new();
        for neighbours in of_one_kind.flat_map(|all| all.chunks(BATCH_SIZE)) {
            errors.extend(apply_together(neighbours, self.force));
        }
        Ok(errors)
    }
}

/// Applies objects of one kind concurrently, except that an object which is given twice is applied
/// in order.
fn apply_together(manifests: &[Manifest], force: bool) -> Vec<Error> {
    let api = match manifests[0].discover() {
        Ok(api) => api,
        Err(error) if error.ends_the_run() => return vec![error],
        Err(error) => return manifests.iter().map(|it| it.explain(&error)).collect(),
    };
    let mut answers = Vec::new();
    let mut writes: Vec<Write> = Vec::new();
    for manifest in manifests {
        let write = manifest.write(&api).force(force);
        if writes.iter().any(|other| other.target() == write.target()) {
            answers.extend(send_all(&std::mem::take(&mut writes)));
        }
        writes.push(write);
    }
    answers.extend(send_all(&writes));
    answers.into_iter().filter_map(Result::err).collect()
}

impl Display for Apply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "apply {}", self.paths.join(", "))
    }
}

/// The objects of the file that an item names, or of those that it matches, in the order of their paths.
fn read_all(file: &Node) -> Result<Vec<Manifest>> {
    let written = file.text()?;
    if !is_glob(&written) {
        return read(file, &written);
    }
    let refuse = |complaint: &str| file.refuse(format!("is {written}, {complaint}"));
    let paths = files_matching(&written)
        .map_err(|why| refuse(&format!("whose matches cannot be read: {why}")))?;
    if paths.is_empty() {
        return Err(refuse("which matches no file within --files"));
    }
    let mut manifests = Vec::new();
    for path in paths {
        manifests.extend(read(file, &path)?);
    }
    Ok(manifests)
}

fn read(file: &Node, path: &str) -> Result<Vec<Manifest>> {
    let namespace = release_namespace(file)?;
    let refuse = |complaint: String| file.refuse(format!("names {path}, {complaint}"));
    let text = read_file(path)
        .map_err(|why| refuse(format!("which cannot be read from --files: {why}")))?;
    let documents = parse_yaml(&with_last_line_ended(text))
        .map_err(|why| refuse(format!("which is not YAML or JSON: {why}")))?;
    Manifest::parse_all(documents, &namespace).map_err(refuse)
}

/// One object of a file.
struct Manifest {
    api_version: String,
    kind: String,
    /// Where it goes if its kind turns out to be namespaced.
    namespace: String,
    name: String,
    object: Value,
}

impl Manifest {
    fn parse_all(documents: Vec<Value>, namespace: &str) -> Result<Vec<Self>, String> {
        let objects: Vec<Value> = documents.into_iter().flat_map(unlisted).collect();
        if objects.is_empty() {
            return Err("which holds no object".to_owned());
        }
        let parse = |(object, number): (Value, usize)| {
            Self::parse(object, namespace)
                .map_err(|complaint| format!("in whose object {number} {complaint}"))
        };
        objects.into_iter().zip(1..).map(parse).collect()
    }

    fn parse(object: Value, default_namespace: &str) -> Result<Self, String> {
        let text = |path: &str, syntax: &Syntax| {
            let text = path
                .split('.')
                .fold(&object, |parent, key| &parent[key])
                .as_str()
                .unwrap_or_default();
            syntax
                .check(text)
                .map(|()| text.to_owned())
                .map_err(|complaint| format!("`{path}` {complaint}"))
        };
        let api_version = text("apiVersion", &syntax::API_VERSION)?;
        let kind = text("kind", &syntax::KIND)?;
        let name = text("metadata.name", &syntax::NAME)?;
        let namespace = match &object["metadata"]["namespace"] {
            unset if unset.is_null() || unset == "" => default_namespace.to_owned(),
            _ => text("metadata.namespace", &syntax::NAMESPACE)?,
        };
        Ok(Self {
            api_version,
            kind,
            namespace,
            name,
            object,
        })
    }

    fn discover(&self) -> Result<Api, Error> {
        api_of_kind(&self.api_version, &self.kind)?.ok_or_else(|| {
            Error::new(
                Reason::NotInstalled,
                format!("the cluster does not serve it in {}", self.api_version),
            )
        })
    }

    /// A failure to discover the kind, as a failure to apply this object.
    fn explain(&self, error: &Error) -> Error {
        Error::new(
            error.reason,
            format!(
                "cannot apply {} {}: {}",
                self.kind, self.name, error.message
            ),
        )
    }

    fn write(&self, api: &Api) -> Write {
        let mut object = self.object.clone();
        // The address alone says where it goes, as the file's namespace may be blank or on a
        // cluster-scoped kind.
        if let Some(metadata) = object["metadata"].as_object_mut() {
            metadata.remove("namespace");
        }
        Objects::one_of(api, &self.namespace, &self.name).apply(object)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config_map(metadata: Value) -> Value {
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
    }

    #[test]
    fn objects_keep_their_order_and_default_to_the_releases_namespace() {
        let items = [
            config_map(json!({"name": "b", "namespace": ""})),
            config_map(json!({"name": "a"})),
        ];
        let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
        let manifests = Manifest::parse_all(
            vec![config_map(json!({"name": "c", "namespace": "own"})), list],
            "shop",
        );
        let places: Vec<_> = manifests
            .unwrap()
            .iter()
            .map(|it| format!("{}/{}", it.namespace, it.name))
            .collect();
        assert_eq!(places, ["own/c", "shop/b", "shop/a"]);
    }

    #[test]
    fn what_is_not_an_object_is_refused() {
        let good = || config_map(json!({"name": "a"}));
        for (documents, complaint) in [
            (vec![], "holds no object"),
            (vec![json!("text")], "object 1 `apiVersion` must be"),
            (
                vec![good(), json!({"apiVersion": "v1"})],
                "object 2 `kind` must be",
            ),
            (
                vec![config_map(json!({"generateName": "a-"}))],
                "`metadata.name` must be",
            ),
            (
                vec![config_map(json!({"name": "a/b"}))],
                "`metadata.name` must be",
            ),
            (
                vec![config_map(json!({"name": "a", "namespace": 7}))],
                "`metadata.namespace` must be",
            ),
        ] {
            let refusal = Manifest::parse_all(documents, "shop")
                .err()
                .unwrap_or_default();
            assert!(
                refusal.contains(complaint),
                "{refusal:?} lacks {complaint:?}"
            );
        }
    }
}
