//! The names that a script itself may put after a dot.

use std::collections::BTreeSet;

use starlark::syntax::ast::{ArgumentP, AstArgument, AstExpr, AstLiteral, ExprP};

#[derive(Default)]
pub struct Fields {
    of_structs: BTreeSet<String>,
    /// Whether a struct may have others too, as after `struct(**fields)`.
    is_open: bool,
    /// What the script asks `hasattr` for, and so knows may be missing.
    doubted: BTreeSet<String>,
}

impl Fields {
    pub fn may_be_of_a_struct(&self, name: &str) -> bool {
        self.is_open || self.of_structs.contains(name)
    }

    pub fn is_doubted(&self, name: &str) -> bool {
        self.doubted.contains(name)
    }

    pub fn learn_from(&mut self, expression: &AstExpr) {
        match &expression.node {
            ExprP::Call(callee, call) if is_name(callee, "struct") => {
                return call.args.iter().for_each(|it| self.learn_field(it));
            }
            ExprP::Call(callee, call) if is_name(callee, "hasattr") => {
                if let Some(ExprP::Literal(AstLiteral::String(name))) =
                    call.args.get(1).map(|it| &it.expr().node)
                {
                    self.doubted.insert(name.node.clone());
                }
            }
            _ => self.is_open |= is_name(expression, "struct"),
        }
        expression.visit_expr(|inner| self.learn_from(inner));
    }

    fn learn_field(&mut self, argument: &AstArgument) {
        match &argument.node {
            ArgumentP::Named(name, _) => self.of_structs.extend([name.node.clone()]),
            _ => self.is_open = true,
        }
        self.learn_from(argument.expr());
    }
}

fn is_name(expression: &AstExpr, name: &str) -> bool {
    matches!(&expression.node, ExprP::Identifier(found) if found.ident == name)
}
