//! The parameters of a function, and whether a call fits them.

use starlark::docs::{DocFunction, DocParam};
use starlark::syntax::ast::{AstParameter, ParameterP};
use starlark::typing::Ty;

pub struct Signature {
    parameters: Vec<Parameter>,
    takes_any_positional: bool,
    takes_any_named: bool,
    pub returns: Ty,
}

struct Parameter {
    name: String,
    by_position: bool,
    by_name: bool,
    is_required: bool,
    takes: Ty,
}

/// The arguments of a call, each with the name of its type if that is certain.
#[derive(Default)]
pub struct Arguments<'a> {
    pub positional: Vec<Option<&'a str>>,
    pub named: Vec<(&'a str, Option<&'a str>)>,
    /// Whether `*` or `**` may add others.
    pub is_open: bool,
}

impl Signature {
    pub fn of_built_in(function: &DocFunction) -> Self {
        let all = &function.params;
        let mut parameters = Vec::new();
        for (group, by_position, by_name) in [
            (&all.pos_only, true, false),
            (&all.pos_or_named, true, true),
            (&all.named_only, false, true),
        ] {
            parameters.extend(group.iter().map(|it: &DocParam| Parameter {
                name: it.name.clone(),
                by_position,
                by_name,
                is_required: it.default_value.is_none(),
                takes: it.typ.clone(),
            }));
        }
        Self {
            parameters,
            takes_any_positional: all.args.is_some(),
            takes_any_named: all.kwargs.is_some(),
            returns: function.ret.typ.clone(),
        }
    }

    /// That of a `def` or a `lambda`.
    pub fn of_written(written: &[AstParameter]) -> Self {
        let mut signature = Self {
            parameters: Vec::new(),
            takes_any_positional: false,
            takes_any_named: false,
            returns: Ty::any(),
        };
        let mut by_position = true;
        for parameter in written {
            match &parameter.node {
                ParameterP::Normal(name, _, default) => signature.parameters.push(Parameter {
                    name: name.ident.clone(),
                    by_position,
                    by_name: true,
                    is_required: default.is_none(),
                    takes: Ty::any(),
                }),
                ParameterP::Args(..) => {
                    (signature.takes_any_positional, by_position) = (true, false)
                }
                ParameterP::NoArgs => by_position = false,
                ParameterP::KwArgs(..) => signature.takes_any_named = true,
                // The dialect has none.
                ParameterP::Slash => {}
            }
        }
        signature
    }

    /// The error goes on from the function's name.
    pub fn accept(&self, given: &Arguments) -> Result<(), String> {
        let most = self.parameters.iter().filter(|it| it.by_position).count();
        let count = given.positional.len();
        if count > most && !self.takes_any_positional {
            return Err(format!(
                "gets too many arguments by position: {count}, where it takes {most}"
            ));
        }
        let is_named = |name: &str| {
            self.parameters
                .iter()
                .any(|it| it.by_name && it.name == name)
        };
        if let Some((name, _)) = given.named.iter().find(|(name, _)| !is_named(name))
            && !self.takes_any_named
        {
            return Err(format!(
                "takes no argument by the name `{name}`{}",
                self.names()
            ));
        }
        for (at, parameter) in self.parameters.iter().enumerate() {
            let name = &parameter.name;
            let by_position = given.positional.get(at).filter(|_| parameter.by_position);
            let by_name = given
                .named
                .iter()
                .find(|(given, _)| parameter.by_name && given == name);
            match (by_position, by_name) {
                (Some(_), Some(_)) => return Err(format!("gets `{name}` twice")),
                (None, None) if parameter.is_required && !given.is_open => {
                    return Err(format!("lacks the argument `{name}`"));
                }
                (Some(Some(found)), _) | (_, Some((_, Some(found))))
                    if parameter.refuses(found) =>
                {
                    let takes = &parameter.takes;
                    return Err(format!(
                        "takes `{name}` as {takes}, and this {found} is none"
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn names(&self) -> String {
        let named = self.parameters.iter().filter(|it| it.by_name);
        match Vec::from_iter(named.map(|it| it.name.as_str())).as_slice() {
            [] => String::new(),
            names => format!("; it takes {}", names.join(", ")),
        }
    }
}

impl Parameter {
    /// A type without a name, such as "any" or "an iterable", may cover anything.
    fn refuses(&self, found: &str) -> bool {
        let mut alternatives = self.takes.iter_union().iter();
        alternatives.all(|it| it.as_name().is_some_and(|name| name != found))
    }
}
