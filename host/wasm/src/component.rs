//! A compiled guest whose imports are resolved, for the version of the WIT world that it was built
//! for.

use std::path::Path;

use wasmtime::component::{ComponentExportIndex, InstancePre, Linker, LinkerInstance};
use wasmtime::error::Context;
use wasmtime::{Engine, Store, bail};

use crate::cache::Entry;
use crate::engine;
use crate::host::Host;
use crate::state::State;
use crate::wit_1_0::{self, Exports};

/// A version of the WIT world that this host can link.
struct Version<H: 'static> {
    number: &'static str,
    define_imports: fn(&mut LinkerInstance<'_, State<H>>) -> wasmtime::Result<()>,
}

/// Every released version. None is ever edited or dropped, so that a built guest keeps running.
fn versions<H: Host>() -> Vec<Version<H>> {
    vec![Version {
        number: "1.0.0",
        define_imports: wit_1_0::define_imports,
    }]
}

/// A guest that is ready to be instantiated, any number of times.
pub struct Component<H: 'static> {
    linked: InstancePre<State<H>>,
    manifest: ComponentExportIndex,
    describe: ComponentExportIndex,
    run: ComponentExportIndex,
}

impl<H: Host> Component<H> {
    /// Compiles a guest, unless the cache has it compiled under its digest. `bytes` is
    /// called only if it has not.
    pub fn load(
        digest: &str,
        cache: Option<&Path>,
        bytes: impl FnOnce() -> Vec<u8>,
    ) -> wasmtime::Result<Self> {
        let entry = cache.map(|cache| Entry::new(cache, digest));
        if let Some(cached) = entry.as_ref().and_then(Entry::load) {
            return Self::link(&cached, &versions());
        }
        let compiled = engine::compile(&bytes())?;
        if let Some(entry) = entry
            && let Err(error) = entry.store(&compiled)
        {
            tracing::debug!(%error, "the compiled guest was not cached");
        }
        Self::link(&compiled, &versions())
    }

    /// A copy of this guest that suits very many short runs, with room for only so many instances
    /// at once.
    pub fn pooled(&self, instances: u32) -> wasmtime::Result<Self> {
        let pooled = engine::pooled(self.linked.component(), instances)?;
        Self::link(&pooled, &versions())
    }

    /// The names of what it imports, and of what it exports.
    pub fn imports_and_exports(&self) -> (Vec<String>, Vec<String>) {
        let (shape, engine) = (self.linked.component().component_type(), self.engine());
        let imports = shape.imports(engine).map(|(name, _)| name.to_owned());
        let exports = shape.exports(engine).map(|(name, _)| name.to_owned());
        (imports.collect(), exports.collect())
    }

    pub(crate) fn engine(&self) -> &Engine {
        self.linked.engine()
    }

    pub(crate) async fn instantiate(
        &self,
        store: &mut Store<State<H>>,
    ) -> wasmtime::Result<Exports> {
        let instance = self.linked.instantiate_async(&mut *store).await?;
        Ok(Exports {
            manifest: instance.get_typed_func(&mut *store, self.manifest)?,
            describe: instance.get_typed_func(&mut *store, self.describe)?,
            run: instance.get_typed_func(&mut *store, self.run)?,
        })
    }

    fn link(
        component: &wasmtime::component::Component,
        known: &[Version<H>],
    ) -> wasmtime::Result<Self> {
        let shape = component.component_type();
        let imports: Vec<&str> = shape
            .imports(component.engine())
            .map(|(name, _)| name)
            .collect();
        let exports: Vec<&str> = shape
            .exports(component.engine())
            .map(|(name, _)| name)
            .collect();

        let built_for = imports
            .iter()
            .chain(&exports)
            .find_map(|name| version_in(name))
            .unwrap_or(known[0].number);
        let Some(version) = known.iter().find(|version| version.number == built_for) else {
            let numbers: Vec<&str> = known.iter().map(|version| version.number).collect();
            bail!(
                "it is built for windlass:guest@{built_for}, and this windlass runs windlass:guest@{}",
                numbers.join(" and ")
            );
        };
        let host = format!("windlass:guest/host@{built_for}");
        if let Some(other) = imports.iter().find(|name| **name != host) {
            bail!("it imports {other}; a guest has no WASI, and may import nothing but {host}");
        }
        let tasks = format!("windlass:guest/tasks@{built_for}");
        if !exports.contains(&tasks.as_str()) {
            bail!("it is no windlass guest: it does not export {tasks}");
        }
        Self::resolve(component, version, &host, &tasks).context("it does not keep the contract")
    }

    fn resolve(
        component: &wasmtime::component::Component,
        version: &Version<H>,
        host: &str,
        tasks: &str,
    ) -> wasmtime::Result<Self> {
        let mut linker = Linker::new(component.engine());
        (version.define_imports)(&mut linker.instance(host)?)?;
        let tasks = component.get_export_index(None, tasks);
        let export = |name: &str| {
            component
                .get_export_index(tasks.as_ref(), name)
                .with_context(|| format!("it exports no `{name}`"))
        };
        Ok(Self {
            linked: linker.instantiate_pre(component)?,
            manifest: export("manifest")?,
            describe: export("describe")?,
            run: export("run")?,
        })
    }
}

/// The version in the name of one of the world's interfaces, such as `windlass:guest/host@1.0.0`.
fn version_in(interface: &str) -> Option<&str> {
    let (_, version) = interface.strip_prefix("windlass:guest/")?.split_once('@')?;
    Some(version)
}

#[cfg(test)]
mod tests;
