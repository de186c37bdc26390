//! Loading a script and its modules, and calling its `main()`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::sync::LazyLock;

use starlark::environment::{FrozenModule, Globals, Module};
use starlark::eval::FileLoader;
use starlark::values::{OwnedFrozenValue, Value};
use windlass_contract::lines;
use windlass_sdk::{Failure, Input, read_file};

use crate::check::known::KNOWN;
use crate::check::script::check;
use crate::context::Context;
use crate::convert::to_json;
use crate::error::{Fault, Result, fault};
use crate::library;
use crate::parse::parse;
use crate::settings::Script;

/// A script whose top level has run.
pub struct Program {
    context: Context,
    main: OwnedFrozenValue,
}

impl Program {
    pub fn load(script: &Script, input: &Input) -> windlass_sdk::Result<Self> {
        let mut context = Context {
            release: input.release.clone(),
            namespace: input.namespace.clone(),
            release_namespace: input.namespace_of_release().to_owned(),
            dry_run: input.dry_run,
            rules: script.allow.clone(),
            coverage: (input.values[lines::KEY] == true).then(Default::default),
            ..Context::default()
        };
        for path in &script.files {
            let text = read_file(path).map_err(Failure::Usage)?;
            context
                .files
                .insert(path.trim_start_matches("./").to_owned(), text);
        }
        let source = read_file(&script.path).map_err(Failure::Usage)?;
        let modules = Modules {
            context: &context,
            globals: library::globals(input, &script.values),
            loaded: RefCell::default(),
        };
        let module = modules.evaluate(&script.path, source).map_err(|error| {
            let fault = Fault::of(&error);
            if fault.is_deliberate {
                Failure::new(fault)
            } else {
                Failure::usage(fault)
            }
        })?;
        let main = module.get("main").ok();
        let main = main
            .filter(|main| main.value().get_type() == "function")
            .ok_or_else(|| Failure::usage(format!("{}: there is no `def main():`", script.path)))?;
        drop(modules);
        Ok(Self { context, main })
    }

    /// Looks for mistakes in all that was loaded, also where no run may come.
    pub fn check(&self, script: &Script) -> windlass_sdk::Result {
        let source = read_file(&script.path).map_err(Failure::Usage)?;
        check(&script.path, source, &self.context)
            .map_err(|error| Failure::usage(Fault::of(&error)))
    }

    /// Calls `main()` for its effects.
    pub fn run(self) -> windlass_sdk::Result {
        self.call(|_| Ok(()))
    }

    /// Calls `main()` for what it returns.
    pub fn render(self) -> windlass_sdk::Result<serde_json::Value> {
        self.call(|returned| {
            to_json(returned).map_err(|error| fault(format!("what main() returned: {error}")))
        })
    }

    fn call<T>(self, keep: impl FnOnce(Value<'_>) -> Result<T>) -> windlass_sdk::Result<T> {
        // The instance ends with this call, so freeing the program piece by piece would be wasted.
        let program = ManuallyDrop::new(self);
        program.context.is_running.set(true);
        let called = Module::with_temp_heap(|module| {
            let main = module.heap().access_owned_frozen_value(&program.main);
            let returned = program
                .context
                .evaluator(&module)
                .eval_function(main, &[], &[])?;
            keep(returned)
        });
        if let Some(coverage) = &program.context.coverage {
            coverage.tell();
        }
        called.map_err(|error| Failure::new(Fault::of(&error)))
    }
}

/// Has Starlark make the tables that it makes on first use, which takes longer than most scripts do.
pub fn warm_up() {
    let modules = Modules {
        context: &Context::default(),
        globals: library::globals(&Input::default(), &serde_json::Map::new()),
        loaded: RefCell::default(),
    };
    let source = include_str!("warm_up.star").to_owned();
    modules
        .evaluate("warm_up.star", source)
        .expect("the script is fixed and valid");
    LazyLock::force(&KNOWN);
}

struct Modules<'a> {
    context: &'a Context,
    globals: Globals,
    /// The modules by their paths. One that is still loading is `None`.
    loaded: RefCell<BTreeMap<String, Option<FrozenModule>>>,
}

impl Modules<'_> {
    /// Runs a file's top level. Starlark first checks all of the file for names that are not defined.
    fn evaluate(&self, path: &str, source: String) -> Result<FrozenModule> {
        let ast = match &self.context.coverage {
            Some(coverage) => parse(path, coverage.mark(path, &source)?)?,
            None => parse(path, source)?,
        };
        Module::with_temp_heap(|module| {
            let mut eval = self.context.evaluator(&module);
            eval.set_loader(self);
            eval.eval_module(ast, &self.globals)?;
            drop(eval);
            Ok(module.freeze()?)
        })
    }
}

impl FileLoader for Modules<'_> {
    fn load(&self, path: &str) -> Result<FrozenModule> {
        match self.loaded.borrow().get(path) {
            Some(Some(module)) => return Ok(module.clone()),
            Some(None) => return Err(fault(format!("the loads of {path} lead back to it"))),
            None => {}
        }
        let source = self.context.file(path)?.to_owned();
        self.loaded.borrow_mut().insert(path.to_owned(), None);
        let module = self
            .evaluate(path, source)
            .map_err(|error| Fault::of(&error))?;
        self.loaded
            .borrow_mut()
            .insert(path.to_owned(), Some(module.clone()));
        Ok(module)
    }
}
