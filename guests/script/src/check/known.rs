//! The built-in functions and methods, as their own definitions describe them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use starlark::docs::{DocItem, DocType};
use starlark::values::string::StarlarkStr;

use crate::check::kind::{Kind, Members};
use crate::{kube, library};

/// `prepare` has this made when the guest is built.
pub static KNOWN: LazyLock<Known> = LazyLock::new(Known::new);

pub struct Known {
    globals: Members,
    /// The methods of each type that has any, by its name.
    methods: BTreeMap<String, Members>,
}

impl Known {
    fn new() -> Self {
        let globals = library::FUNCTIONS.documentation().members;
        // Another type is described along with the function that makes it.
        let apart = [
            DocType::from_starlark_value::<StarlarkStr>(),
            kube::methods::documentation(),
        ];
        let types = globals.values().filter_map(|item| match item {
            DocItem::Type(ty) => Some(ty),
            _ => None,
        });
        let with_methods = types.chain(&apart).filter(|it| !it.members.is_empty());
        let methods = with_methods.map(|it| {
            let members = it.members.iter();
            let members = members.map(|(name, member)| (name.clone(), Kind::of_member(member)));
            (
                it.ty.as_name().unwrap_or_default().to_owned(),
                members.collect(),
            )
        });
        Self {
            methods: methods.collect(),
            globals: globals
                .iter()
                .map(|(name, item)| (name.clone(), Kind::of_item(item)))
                .collect(),
        }
    }

    pub(super) fn global(&self, name: &str) -> Kind {
        self.globals.get(name).cloned().unwrap_or_default()
    }

    /// All that can follow a dot after such a value, if that is certain.
    pub(super) fn members_of<'a>(&'a self, kind: &'a Kind) -> Option<&'a Members> {
        match kind {
            Kind::Namespace(members) => Some(members),
            other => self.methods.get(other.type_name()?),
        }
    }

    /// Every method, and every function in a namespace, that has this name.
    pub(super) fn members_named(&self, name: &str) -> Vec<Kind> {
        let namespaces = self.globals.values().filter_map(|kind| match kind {
            Kind::Namespace(members) => Some(&**members),
            _ => None,
        });
        let all = self.methods.values().chain(namespaces);
        all.filter_map(|members| members.get(name).cloned())
            .collect()
    }
}
