//! Checking a script together with the modules that it loads.

use std::collections::BTreeMap;

use starlark::syntax::AstModule;

use crate::check::fields::Fields;
use crate::check::file;
use crate::context::Context;
use crate::error::Result;
use crate::parse::DIALECT;

/// The script must have been loaded, so that its loads are known to lead in no circle.
pub fn check(path: &str, source: String, context: &Context) -> Result<()> {
    let mut files = Vec::new();
    add_with_its_loads(path, source, context, &mut files)?;
    // A struct may be made in one file and read in another.
    let mut fields = Fields::default();
    for (_, ast) in &files {
        ast.statement().visit_expr(|it| fields.learn_from(it));
    }
    let mut modules = BTreeMap::new();
    for (path, ast) in files {
        let variables = file::check(&ast, &fields, &modules)?;
        modules.insert(path, variables);
    }
    Ok(())
}

/// A file comes after those that it loads.
fn add_with_its_loads(
    path: &str,
    source: String,
    context: &Context,
    files: &mut Vec<(String, AstModule)>,
) -> Result<()> {
    let ast = AstModule::parse(path, source, &DIALECT)?;
    for load in ast.loads() {
        if files.iter().all(|(known, _)| known != load.module_id) {
            let source = context.file(load.module_id)?.to_owned();
            add_with_its_loads(load.module_id, source, context, files)?;
        }
    }
    files.push((path.to_owned(), ast));
    Ok(())
}
