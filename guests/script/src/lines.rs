//! Which lines have run, for the coverage of a chart's tests.
//!
//! Starlark inlines small functions and drops idle statements, so its own profile would miss lines that ran. A call of
//! `__ran` is put before each statement instead, in the file's text, which keeps its lines.

use std::cell::RefCell;
use std::collections::BTreeMap;

use starlark::syntax::AstModule;
use starlark::syntax::ast::{AstLiteral, AstStmt, ExprP, StmtP};
use windlass_contract::lines::{Lines, PER_NOTE};
use windlass_sdk::report;

use crate::error::Result;
use crate::parse::DIALECT;

/// Each file's path, and whether each line on which a statement begins has run.
#[derive(Default)]
pub struct Coverage(RefCell<Vec<(String, BTreeMap<u32, bool>)>>);

impl Coverage {
    /// The text of a file, with the calls in it.
    pub fn mark(&self, path: &str, source: &str) -> Result<String> {
        let ast = AstModule::parse(path, source.to_owned(), &DIALECT)?;
        let mut places = Vec::new();
        find_places(ast.statement(), &mut places);
        places.sort();

        let mut files = self.0.borrow_mut();
        let (mut marked, mut lines) = (String::new(), BTreeMap::new());
        let (mut done, mut line) = (0, 1);
        for (at, joint) in places {
            let before = &source[done..at];
            line += before.matches('\n').count() as u32;
            marked += &format!("{before}__ran({}, {line}){joint}", files.len());
            lines.insert(line, false);
            done = at;
        }
        files.push((path.to_owned(), lines));
        Ok(marked + &source[done..])
    }

    pub fn ran(&self, file: u32, line: u32) {
        if let Some((_, lines)) = self.0.borrow_mut().get_mut(file as usize) {
            lines.insert(line, true);
        }
    }

    pub fn tell(&self) {
        for (path, lines) in self.0.borrow().iter() {
            let lines: Vec<(u32, bool)> = lines.clone().into_iter().collect();
            // A file with no statement is told too, or it would seem never to have been loaded.
            let none = lines.is_empty().then_some(&lines[..]);
            for some in lines.chunks(PER_NOTE).chain(none) {
                let told = Lines {
                    path: path.clone(),
                    lines: some.to_vec(),
                };
                report::info(told.to_note());
            }
        }
    }
}

/// Where a call goes, and what joins it to the text after it. No statement can stand before an `if` or a `for` on its
/// line, so there the call goes into the expression.
fn find_places(statement: &AstStmt, places: &mut Vec<(usize, &'static str)>) {
    let place = match &statement.node {
        StmtP::Statements(_) | StmtP::Def(_) | StmtP::Load(_) => None,
        StmtP::Expression(it) if matches!(it.node, ExprP::Literal(AstLiteral::String(_))) => None,
        StmtP::If(condition, _) | StmtP::IfElse(condition, _) => Some((condition.span, " or ")),
        StmtP::For(each) => Some((each.over.span, " or ")),
        _ => Some((statement.span, "; ")),
    };
    places.extend(place.map(|(span, joint)| (span.begin().get() as usize, joint)));
    statement.visit_stmt(|inner| find_places(inner, places));
}
