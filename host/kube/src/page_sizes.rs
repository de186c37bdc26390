//! How many objects to ask for in a page. The server counts objects, and what matters is bytes, so
//! each page is sized by the one before.

use std::collections::HashMap;
use std::sync::Mutex;

use windlass_contract::limits;
use windlass_contract::scope::Scope;
use windlass_core::sync::locked;

/// The size of a page, for each resource and for whether only metadata is read.
#[derive(Default)]
pub struct PageSizes(Mutex<HashMap<(String, bool), PageSize>>);

#[derive(Clone, Copy)]
pub struct PageSize {
    pub objects: usize,
    /// The JSON that there is room for.
    bytes: usize,
}

/// What one object of a page has cost.
#[derive(Clone, Copy)]
pub struct Cost {
    /// Its length as it was sent.
    pub json: usize,
    /// What is kept of it.
    pub memory: usize,
}

impl PageSize {
    /// Nothing is known of the objects yet, so their JSON may be of the kind that parses largest.
    pub const FIRST: Self = Self {
        objects: limits::PAGE,
        bytes: limits::PAGE_MEMORY / 24,
    };

    /// A page of one object cannot be made smaller, so only the limit of all replies holds for it.
    pub fn largest_reply(self) -> usize {
        match self.objects {
            1 => limits::REPLY,
            _ => 2 * self.bytes,
        }
    }

    /// What to ask for after a reply that was too large.
    pub fn smaller(self) -> Self {
        Self {
            objects: self.objects.div_ceil(8),
            ..self
        }
    }
}

impl PageSizes {
    pub fn next(&self, scope: &Scope) -> PageSize {
        let learnt = locked(&self.0).get(&key(scope)).copied();
        let mut size = learnt.unwrap_or(PageSize::FIRST);
        // Nothing is learnt from a list by name. With too little room, each large object would be asked for several times.
        if scope.name.is_some() {
            size.bytes = limits::PAGE_BYTES;
        }
        size
    }

    /// Learns from the objects that came for a page of the size `asked`.
    pub fn learn(&self, scope: &Scope, asked: PageSize, costs: &[Cost]) {
        let json: usize = costs.iter().map(|cost| cost.json).sum();
        let memory: usize = costs.iter().map(|cost| cost.memory).sum();
        let next = match costs.len() {
            0 => return,
            // The server ignores the limit, and only a page of one may be of any size.
            count if count > asked.objects => PageSize {
                objects: 1,
                ..asked
            },
            // One object says little of the others.
            _ if scope.name.is_some() => return,
            count => {
                let bytes = limits::PAGE_BYTES.min(limits::PAGE_MEMORY / memory.div_ceil(json));
                let objects = (bytes * count / json).clamp(1, limits::PAGE);
                PageSize { objects, bytes }
            }
        };
        locked(&self.0).insert(key(scope), next);
    }
}

fn key(scope: &Scope) -> (String, bool) {
    (scope.resource.to_string(), scope.metadata_only)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use windlass_core::object;
    use windlass_core::yaml::budget;

    use super::*;

    fn after_a_page_of(object: &Value, sizes: &PageSizes) -> PageSize {
        let scope = Scope::default();
        let (json, memory) = (object::size(object), budget::weight(object));
        sizes.learn(&scope, sizes.next(&scope), &[Cost { json, memory }; 2]);
        sizes.next(&scope)
    }

    #[test]
    fn a_page_shrinks_after_large_objects_and_grows_after_small_ones() {
        let sizes = PageSizes::default();
        let large = json!({"data": "x".repeat(limits::PAGE_BYTES / 4 - 100)});
        assert_eq!(after_a_page_of(&large, &sizes).objects, 4);
        let small = json!({"data": "x"});
        assert_eq!(after_a_page_of(&small, &sizes).objects, limits::PAGE);
    }

    #[test]
    fn a_list_by_name_has_room_for_a_large_secret_at_once() {
        let named = Scope {
            name: Some("record".into()),
            ..Scope::default()
        };
        let largest_secret_in_base64 = (1 << 20) * 4 / 3;
        let room = |scope| PageSizes::default().next(scope).largest_reply();
        assert!(room(&named) > largest_secret_in_base64);
        assert!(room(&Scope::default()) < largest_secret_in_base64);
    }

    #[test]
    fn a_page_of_many_small_values_is_sized_by_its_memory() {
        let object = json!({"env": vec![json!({"name": "VARIABLE", "value": "text"}); 250]});
        let size = after_a_page_of(&object, &PageSizes::default());
        let memory = size.objects * budget::weight(&object);
        assert!((limits::PAGE_MEMORY / 2..=limits::PAGE_MEMORY).contains(&memory));
        assert!(size.largest_reply() < limits::PAGE_BYTES);
    }
}
