//! Parsing a file, so that what its formats print keeps its digits.
//!
//! Starlark lets an operator such as `%` be replaced, but not `format` or an f-string. So their arguments are wrapped
//! in the file's text, which keeps its lines. `library/text.rs` has the functions that this calls.

use std::collections::HashMap;

use starlark::syntax::ast::{ArgumentP, AstArgument, AstExpr, AstLiteral, ExprP};
use starlark::syntax::{AstModule, Dialect};

use crate::error::{Result, fault};
use crate::formats;

pub const DIALECT: Dialect = Dialect {
    enable_f_strings: true,
    enable_keyword_only_arguments: true,
    enable_top_level_stmt: true,
    ..Dialect::Standard
};

pub fn parse(path: &str, mut source: String) -> Result<AstModule> {
    let mut ast = AstModule::parse(path, source.clone(), &DIALECT)?;
    let mut found = Found {
        source: &source,
        insertions: Vec::new(),
        specifier: None,
    };
    ast.statement()
        .visit_expr(|expression| found.visit(expression));

    if let Some(at) = found.specifier {
        let line = source[..at].split('\n').count();
        return Err(fault(format!(
            "{path}:{line}: a format in Starlark has no specifier such as `{{:02d}}`; pad a number as in `(\"0\" + str(n))[-2:]`"
        )));
    }
    let mut insertions = found.insertions;
    if !insertions.is_empty() {
        insertions.sort();
        for (at, text) in insertions.into_iter().rev() {
            source.insert_str(at, text);
        }
        ast = AstModule::parse(path, source, &DIALECT)?;
    }
    ast.replace_binary_operators(&HashMap::from([("%".into(), "__percent".into())]));
    Ok(ast)
}

/// What the formats of a file need. Places are offsets into its text.
struct Found<'a> {
    source: &'a str,
    insertions: Vec<(usize, &'static str)>,
    /// A format that has a specifier.
    specifier: Option<usize>,
}

impl Found<'_> {
    fn visit(&mut self, expression: &AstExpr) {
        match &expression.node {
            ExprP::Call(callee, call) => {
                if let ExprP::Dot(receiver, method) = &callee.node
                    && method.node == "format"
                {
                    self.note_specifier(receiver);
                    call.args.iter().for_each(|it| self.wrap_argument(it));
                }
            }
            ExprP::FString(text) => text.expressions.iter().for_each(|it| self.wrap_field(it)),
            _ => {}
        }
        expression.visit_expr(|inner| self.visit(inner));
    }

    fn note_specifier(&mut self, format: &AstExpr) {
        if let ExprP::Literal(AstLiteral::String(text)) = &format.node
            && formats::has_specifier(&text.node)
        {
            self.specifier = Some(format.span.begin().get() as usize);
        }
    }

    fn wrap_argument(&mut self, argument: &AstArgument) {
        let begin = argument.span.begin().get() as usize;
        let prefix = match &argument.node {
            ArgumentP::Positional(_) => 0,
            ArgumentP::Named(..) => self.source[begin..].find('=').map_or(0, |at| at + 1),
            ArgumentP::Args(_) => 1,
            ArgumentP::KwArgs(_) => 2,
        };
        self.wrap(begin + prefix, argument.span.end().get() as usize);
    }

    /// The span of an expression leaves out the parentheses at its ends.
    fn wrap_field(&mut self, field: &AstExpr) {
        let before = &self.source[..field.span.begin().get() as usize];
        let after = &self.source[field.span.end().get() as usize..];
        self.wrap(
            before.trim_end_matches(['(', ' ']).len(),
            self.source.len() - after.trim_start_matches([')', ' ']).len(),
        );
    }

    fn wrap(&mut self, begin: usize, end: usize) {
        self.insertions.extend([(begin, "__exact("), (end, ")")]);
    }
}
