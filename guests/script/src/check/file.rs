//! Walking through one file, with what is certain of each variable.

use std::collections::BTreeMap;

use starlark::codemap::Span;
use starlark::syntax::AstModule;
use starlark::syntax::ast::{
    ArgumentP, AssignTargetP, AstArgument, AstExpr, AstLiteral, AstNoPayload, AstParameter,
    AstStmt, AstString, BinOp, Clause, ClauseP, DefP, ExprP, ForClause, StmtP,
};
use starlark::typing::Ty;

use crate::check::fields::Fields;
use crate::check::formats;
use crate::check::kind::{Kind, Members};
use crate::check::known::KNOWN;
use crate::check::scope::Scope;
use crate::check::signature::{Arguments, Signature};
use crate::error::{Result, fault, place};

type Def = DefP<AstNoPayload>;

/// Returns the file's variables, or its first mistake. `modules` has the variables of those that it loads.
pub fn check(
    ast: &AstModule,
    fields: &Fields,
    modules: &BTreeMap<String, Members>,
) -> Result<Members> {
    let mut walk = Walk {
        fields,
        modules,
        scopes: Vec::new(),
        mistakes: Vec::new(),
    };
    let variables = walk.body(&[], ast.statement());
    match walk
        .mistakes
        .iter()
        .min_by_key(|(span, _)| span.begin().get())
    {
        Some((span, what)) => Err(fault(format!("{}: {what}", place(&ast.file_span(*span))))),
        None => Ok(variables),
    }
}

struct Walk<'a> {
    fields: &'a Fields,
    modules: &'a BTreeMap<String, Members>,
    /// The innermost last.
    scopes: Vec<Scope>,
    mistakes: Vec<(Span, String)>,
}

impl Walk<'_> {
    /// A function may use what is set after it, so it is checked after the body that it stands in.
    fn body(&mut self, parameters: &[AstParameter], body: &AstStmt) -> Members {
        let mut scope = Scope::default();
        scope.declare_parameters(parameters);
        scope.declare_all_in(body);
        self.scopes.push(scope);
        let mut functions = Vec::new();
        self.statement(body, &mut functions);
        for function in functions {
            self.body(&function.params, &function.body);
        }
        self.scopes.pop().unwrap_or_default().kinds
    }

    fn statement<'s>(&mut self, statement: &'s AstStmt, functions: &mut Vec<&'s Def>) {
        match &statement.node {
            StmtP::Def(def) => {
                let function = self.function(&def.params);
                self.set(&def.name.ident, function);
                return functions.push(def);
            }
            StmtP::Assign(assign) => {
                assign.lhs.visit_expr(|it| self.visit(it));
                let kind = self.expression(&assign.rhs);
                if let AssignTargetP::Identifier(name) = &assign.lhs.node {
                    self.set(&name.ident, kind);
                }
            }
            StmtP::Load(load) => {
                for name in &load.args {
                    let module = self.modules.get(&load.module.node);
                    let kind = module.and_then(|it| it.get(&name.their.node)).cloned();
                    self.set(&name.local.ident, kind.unwrap_or_default());
                }
            }
            StmtP::If(condition, _) | StmtP::IfElse(condition, _) => self.visit(condition),
            StmtP::For(each) => self.visit(&each.over),
            StmtP::Expression(_) | StmtP::Return(_) | StmtP::AssignModify(..) => {
                statement.visit_expr(|it| self.visit(it));
            }
            StmtP::Statements(_) | StmtP::Break | StmtP::Continue | StmtP::Pass => {}
        }
        statement.visit_stmt(|inner| self.statement(inner, functions));
    }

    fn visit(&mut self, expression: &AstExpr) {
        self.expression(expression);
    }

    fn expression(&mut self, expression: &AstExpr) -> Kind {
        match &expression.node {
            ExprP::Identifier(name) => self.variable(&name.ident),
            ExprP::Literal(AstLiteral::String(text)) => Kind::Text(text.node.as_str().into()),
            ExprP::Dot(receiver, name) => {
                let receiver = self.expression(receiver);
                self.members(&receiver, name);
                let member = KNOWN
                    .members_of(&receiver)
                    .and_then(|it| it.get(&name.node));
                member.cloned().unwrap_or_default()
            }
            ExprP::Call(callee, call) => self.call(callee, &call.args),
            ExprP::Op(left, BinOp::Percent, right) => self.percent(left, right),
            ExprP::Lambda(lambda) => {
                let function = self.function(&lambda.params);
                let mut scope = Scope::default();
                scope.declare_parameters(&lambda.params);
                self.scopes.push(scope);
                self.visit(&lambda.body);
                self.scopes.pop();
                function
            }
            ExprP::ListComprehension(_, first, others)
            | ExprP::DictComprehension(_, first, others) => {
                self.scopes.push(scope_of_comprehension(first, others));
                expression.visit_expr(|it| self.visit(it));
                self.scopes.pop();
                kind_by_form(expression)
            }
            _ => {
                expression.visit_expr(|it| self.visit(it));
                kind_by_form(expression)
            }
        }
    }

    fn function(&mut self, parameters: &[AstParameter]) -> Kind {
        for parameter in parameters {
            parameter.visit_expr(|default| self.visit(default));
        }
        Kind::Function(Signature::of_written(parameters).into())
    }

    /// The built-in members of which `receiver.name` is one. There are none if it may be something else.
    fn members(&mut self, receiver: &Kind, name: &AstString) -> Vec<Kind> {
        let word = name.node.as_str();
        if self.fields.is_doubted(word) || matches!(receiver, Kind::Function(_)) {
            return Vec::new();
        }
        let (found, its_own) = match KNOWN.members_of(receiver) {
            Some(members) => (Vec::from_iter(members.get(word).cloned()), Some(members)),
            None if self.fields.may_be_of_a_struct(word) => return Vec::new(),
            None => (KNOWN.members_named(word), None),
        };
        if found.is_empty() {
            self.mistakes
                .push((name.span, no_such_member(receiver, word, its_own)));
        }
        found
    }

    fn call(&mut self, callee: &AstExpr, written: &[AstArgument]) -> Kind {
        let (mut format, mut is_certain) = (None, true);
        let (name, span, candidates) = match &callee.node {
            ExprP::Dot(receiver, name) => {
                let receiver = self.expression(receiver);
                is_certain = KNOWN.members_of(&receiver).is_some();
                if let Kind::Text(text) = &receiver
                    && name.node == "format"
                {
                    format = Some(text.clone());
                }
                (name.node.as_str(), name.span, self.members(&receiver, name))
            }
            ExprP::Identifier(name) => (
                name.ident.as_str(),
                name.span,
                vec![self.variable(&name.ident)],
            ),
            _ => ("the function", callee.span, vec![self.expression(callee)]),
        };
        let kinds = Vec::from_iter(written.iter().map(|it| self.expression(it.expr())));
        let arguments = arguments(written, &kinds);
        if let Some(format) = format.filter(|_| !arguments.is_open) {
            self.note(span, formats::braces(&format, &arguments));
        }
        let mut refusals = Vec::new();
        for candidate in &candidates {
            let Kind::Function(signature) = candidate else {
                return Kind::Unknown;
            };
            match signature.accept(&arguments) {
                Ok(()) if is_certain => return Kind::of_type(&signature.returns),
                Ok(()) => return Kind::Unknown,
                Err(refusal) => refusals.push(format!("`{name}` {refusal}")),
            }
        }
        if !refusals.is_empty() {
            refusals.dedup();
            self.mistakes
                .push((span, refusals.join("; as another type's, ")));
        }
        Kind::Unknown
    }

    fn percent(&mut self, left: &AstExpr, right: &AstExpr) -> Kind {
        let format = self.expression(left);
        let (kinds, is_counted) = match &right.node {
            ExprP::Tuple(items) => (
                Vec::from_iter(items.iter().map(|it| self.expression(it))),
                true,
            ),
            _ => {
                let only = self.expression(right);
                let is_no_tuple = only.type_name().is_some_and(|name| name != "tuple");
                (vec![only], is_no_tuple)
            }
        };
        let Kind::Text(format) = format else {
            return Kind::Unknown;
        };
        let types = Vec::from_iter(kinds.iter().map(Kind::type_name));
        self.note(
            left.span,
            formats::percent(&format, is_counted.then_some(&types[..])),
        );
        Kind::of_type(&Ty::string())
    }

    fn variable(&self, name: &str) -> Kind {
        let own = self
            .scopes
            .iter()
            .rev()
            .find_map(|scope| scope.kinds.get(name));
        own.cloned().unwrap_or_else(|| KNOWN.global(name))
    }

    fn set(&mut self, name: &str, kind: Kind) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.set(name, kind);
        }
    }

    fn note(&mut self, span: Span, verdict: std::result::Result<(), String>) {
        self.mistakes.extend(verdict.err().map(|what| (span, what)));
    }
}

fn scope_of_comprehension(first: &ForClause, others: &[Clause]) -> Scope {
    let mut scope = Scope::default();
    scope.declare_target(&first.var);
    for clause in others {
        if let ClauseP::For(each) = clause {
            scope.declare_target(&each.var);
        }
    }
    scope
}

fn kind_by_form(expression: &AstExpr) -> Kind {
    Kind::of_type(&match &expression.node {
        ExprP::Literal(AstLiteral::Int(_)) => Ty::int(),
        ExprP::Literal(AstLiteral::Float(_)) => Ty::float(),
        ExprP::FString(_) => Ty::string(),
        ExprP::List(_) | ExprP::ListComprehension(..) => Ty::list(Ty::any()),
        ExprP::Dict(_) | ExprP::DictComprehension(..) => Ty::dict(Ty::any(), Ty::any()),
        _ => Ty::any(),
    })
}

fn arguments<'a>(written: &'a [AstArgument], kinds: &'a [Kind]) -> Arguments<'a> {
    let mut arguments = Arguments::default();
    for (argument, kind) in written.iter().zip(kinds) {
        match &argument.node {
            ArgumentP::Positional(_) => arguments.positional.push(kind.type_name()),
            ArgumentP::Named(name, _) => {
                arguments.named.push((name.node.as_str(), kind.type_name()))
            }
            ArgumentP::Args(_) | ArgumentP::KwArgs(_) => arguments.is_open = true,
        }
    }
    arguments
}

/// `members` are those that the receiver has, if that is certain.
fn no_such_member(receiver: &Kind, name: &str, members: Option<&Members>) -> String {
    let Some(members) = members else {
        return format!(
            "no value has a method or a field `{name}`; a dict's entry is read with `[\"{name}\"]`"
        );
    };
    let owner = receiver.type_name().unwrap_or("group of functions");
    let names = Vec::from_iter(members.keys().map(String::as_str));
    format!("this {owner} has no `{name}`; it has {}", names.join(", "))
}
