//! Checks that an effect is well formed, so that no part of it can mean more in a URL than it does in a grant.

use serde_json::Value;

use super::{Action, Effect, Fields, Labels, Scope, Write};
use crate::limits;
use crate::object::{self, Object, split_api_version};

type Check = Result<(), String>;

impl Effect {
    pub fn validate(&self) -> Check {
        self.scopes().into_iter().try_for_each(Scope::validate)?;
        match self {
            Self::Discover(_) => Ok(()),
            Self::DiscoverKind { api_version, kind } => {
                let (group, version) = split_api_version(api_version);
                let sound = is_label(version) && (version == api_version || is_subdomain(group));
                require(sound, || format!("{api_version:?} is no API version"))?;
                require(!kind.is_empty(), || "the kind is empty".into())
            }
            Self::Get(scope) => scope.validate_object(),
            Self::Write(write) => write.validate(),
            Self::List { .. } | Self::Wait(_) => {
                let whole = self.scopes().iter().all(|scope| scope.subresource.is_none());
                require(whole, || "a subresource cannot be listed or awaited".into())
            }
        }
    }
}

impl Scope {
    /// The label selector of a scope that has been validated.
    pub fn label_selector(&self) -> Labels {
        self.labels.as_deref().and_then(|selector| selector.parse().ok()).unwrap_or_default()
    }

    /// The field selector of a list or watch, in which a name is one more term.
    pub fn field_selector(&self) -> Option<String> {
        self.name.as_deref().map(Fields::named).into_iter().chain(self.fields.clone()).reduce(|a, b| format!("{a},{b}"))
    }

    /// Whether an object of the resource lies in a scope that has been validated.
    pub fn selects(&self) -> impl Fn(&Value) -> bool {
        let fields: Fields = self.field_selector().and_then(|selector| selector.parse().ok()).unwrap_or_default();
        let labels = self.label_selector();
        move |object| {
            self.namespace.as_ref().is_none_or(|namespace| namespace == object.namespace())
                && labels.matches(&object["metadata"]["labels"])
                && fields.matches(object)
        }
    }

    fn validate(&self) -> Check {
        check_resource(&self.resource)?;
        self.version
            .iter()
            .try_for_each(|version| require(is_label(version), || format!("{version:?} is no version")))?;
        self.namespace.as_deref().map(check_namespace).transpose()?;
        self.name.as_deref().map(check_name).transpose()?;
        self.labels.as_deref().map(str::parse::<Labels>).transpose()?;
        self.fields.as_deref().map(str::parse::<Fields>).transpose()?;
        Ok(())
    }

    fn validate_object(&self) -> Check {
        require(self.name.is_some(), || "no object is named".into())?;
        require(self.labels.is_none() && self.fields.is_none(), || "a selector cannot go with one object".into())
    }
}

impl Write {
    fn validate(&self) -> Check {
        self.to.validate_object()?;
        limits::check_depth(self.action.body().map_or(0, object::depth))?;
        let mut preconditions = self.uid.iter().chain(&self.resource_version);
        require(preconditions.all(|value| !value.is_empty()), || "a precondition is empty".into())?;
        match &self.action {
            Action::Create(_) | Action::Delete(_) if self.to.subresource.is_some() => {
                Err("a subresource cannot be created or deleted".into())
            }
            Action::Delete(_) => Ok(()),
            Action::JsonPatch(operations) => serde_json::from_value::<json_patch::Patch>(operations.clone())
                .map(drop)
                .map_err(|_| "the body is no JSON patch".into()),
            Action::Create(body) | Action::Merge(body) | Action::Apply(body) => self.validate_identity(body),
        }
    }

    /// The server takes a new object's name from the body, so the body may not name another than the grant saw.
    fn validate_identity(&self, body: &Value) -> Check {
        require(body.is_object(), || "the body is no map".into())?;
        require(body.get("metadata").is_none_or(Value::is_object), || "the body's metadata is no map".into())?;
        [("name", &self.to.name), ("namespace", &self.to.namespace)].into_iter().try_for_each(|(key, wanted)| {
            let agrees = |given: &Value| wanted.as_ref().is_none_or(|wanted| given == wanted);
            require(body["metadata"].get(key).is_none_or(agrees), || format!("the body has another {key}"))
        })
    }
}

fn check_resource(resource: &str) -> Check {
    require(is_subdomain(resource), || format!("{resource:?} is no resource; write it as plural.group"))
}

pub fn check_namespace(namespace: &str) -> Check {
    require(is_label(namespace) && namespace.len() <= 63, || {
        format!("{namespace:?} is no namespace; that takes up to 63 lower-case letters, digits and inner dashes")
    })
}

/// Kinds differ in the names they allow, so this is only what the apiserver asks of any path segment.
pub fn check_name(name: &str) -> Check {
    let sound = !matches!(name, "" | "." | "..") && !name.contains(|c: char| c == '/' || c == '%' || c.is_control());
    require(sound, || format!("{name:?} is no object name"))
}

pub fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_label)
}

fn is_label(text: &str) -> bool {
    !text.is_empty()
        && text.trim_matches('-') == text
        && text.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Check {
    if holds { Ok(()) } else { Err(complaint()) }
}
