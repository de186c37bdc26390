//! The variables of a file, a function or a comprehension.

use std::collections::BTreeSet;

use starlark::syntax::ast::{AstAssignTarget, AstParameter, AstStmt, StmtP};

use crate::check::kind::{Kind, Members};

#[derive(Default)]
pub struct Scope {
    pub kinds: Members,
    /// Those that are set in several places. Nothing is certain of them.
    changing: BTreeSet<String>,
}

impl Scope {
    pub fn declare_parameters(&mut self, parameters: &[AstParameter]) {
        for name in parameters.iter().filter_map(|it| it.ident()) {
            self.declare(&name.ident);
        }
    }

    pub fn declare_target(&mut self, target: &AstAssignTarget) {
        target.visit_lvalue(|name| self.declare(&name.ident));
    }

    /// A variable is the scope's own wherever in it that is set.
    pub fn declare_all_in(&mut self, statement: &AstStmt) {
        match &statement.node {
            StmtP::Def(def) => return self.declare(&def.name.ident),
            StmtP::Assign(assign) => self.declare_target(&assign.lhs),
            StmtP::AssignModify(target, ..) => self.declare_target(target),
            StmtP::For(each) => self.declare_target(&each.var),
            StmtP::Load(load) => load
                .args
                .iter()
                .for_each(|it| self.declare(&it.local.ident)),
            _ => {}
        }
        statement.visit_stmt(|inner| self.declare_all_in(inner));
    }

    pub fn set(&mut self, name: &str, kind: Kind) {
        // A constant that is `None` stands for a setting that is off, and the code that would use it is not reached.
        if !self.changing.contains(name) && kind.type_name() != Some("NoneType") {
            self.kinds.insert(name.to_owned(), kind);
        }
    }

    fn declare(&mut self, name: &str) {
        if self.kinds.insert(name.to_owned(), Kind::Unknown).is_some() {
            self.changing.insert(name.to_owned());
        }
    }
}
