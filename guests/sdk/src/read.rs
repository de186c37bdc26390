//! Reading objects.

use serde_json::Value;
use windlass_contract::answer::Page;
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectResult, Reason};

use crate::error::{Error, Result, ResultExt};
use crate::host::{perform, perform_all};
use crate::object::{Object, Source};
use crate::objects::Objects;

impl Objects {
    /// The one [`named`](Self::named) object, if it exists.
    pub fn get(&self) -> Result<Option<Object>, Error> {
        self.found(perform(Effect::Get(self.scope.clone())))
    }

    /// All of the objects. For many, [`pages`](Self::pages) needs less memory.
    pub fn list(&self) -> Result<Vec<Object>, Error> {
        flatten(self.pages())
    }

    /// The objects, a page at a time. An error ends the pages.
    pub fn pages(&self) -> impl Iterator<Item = Result<Vec<Object>, Error>> {
        self.pages_from(perform(self.page_after(None)))
    }

    /// `None` for an object that is not there, and for a kind that is not installed unless that is
    /// required.
    pub(crate) fn unless_absent<T>(&self, answer: EffectResult<T>) -> Result<Option<T>, Error> {
        match answer {
            Ok(found) => Ok(Some(found)),
            Err(error) if error.reason == Reason::NotFound => Ok(None),
            Err(error) if error.reason == Reason::NotInstalled && !self.required => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn found(&self, answer: EffectResult<Value>) -> Result<Option<Object>, Error> {
        self.unless_absent(answer.map(|value| Object::new(Source::Get(self.clone()), value)))
    }

    fn page_after(&self, after: Option<String>) -> Effect {
        Effect::List {
            of: self.scope.clone(),
            after,
        }
    }

    fn pages_from(
        &self,
        first: EffectResult<Page>,
    ) -> impl Iterator<Item = Result<Vec<Object>, Error>> {
        let mut first = self.unless_absent(first).transpose();
        let mut after = None;
        std::iter::from_fn(move || {
            let page = match first.take() {
                Some(page) => page,
                None => perform(self.page_after(Some(after.take()?))),
            };
            Some(page.map(|Page { items, next }| {
                after = next;
                self.objects_in(items)
            }))
        })
    }
}

impl Object {
    /// The object that has this one's name now, read as this one was. One that was listed is listed
    /// again by its name, which needs no further right, and lets the server test the selectors
    /// again.
    pub fn read_again(&self) -> Result<Option<Object>, Error> {
        let found = match &*self.source {
            Source::Get(address) => address.get(),
            Source::List(objects) => {
                let listed = self.among(objects.clone()).list();
                listed.map(|listed| {
                    listed
                        .into_iter()
                        .find(|object| object.name() == self.name())
                })
            }
        };
        Ok(found.optional()?.flatten())
    }
}

/// [`Objects::get`] for each of several objects, concurrently.
pub fn get_all(each: &[Objects]) -> Vec<Result<Option<Object>, Error>> {
    let answers = perform_all(
        each.iter()
            .map(|objects| Effect::Get(objects.scope.clone())),
    );
    each.iter()
        .zip(answers)
        .map(|(objects, answer)| objects.found(answer))
        .collect()
}

/// [`Objects::list`] for each of several sets of objects, with the first pages read concurrently.
pub fn list_all(each: &[Objects]) -> Vec<Result<Vec<Object>, Error>> {
    let first_pages = perform_all(each.iter().map(|objects| objects.page_after(None)));
    each.iter()
        .zip(first_pages)
        .map(|(objects, first)| flatten(objects.pages_from(first)))
        .collect()
}

fn flatten(pages: impl Iterator<Item = Result<Vec<Object>, Error>>) -> Result<Vec<Object>, Error> {
    let mut all = Vec::new();
    for page in pages {
        all.extend(page?);
    }
    Ok(all)
}
