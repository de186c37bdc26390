//! Turning numbers into text. Starlark keeps only seven digits of a float from a million up, so a size in bytes would
//! shrink or grow. `str` and `repr` are replaced here, and `parse.rs` sends each format through here too.

use std::fmt::{self, Display};

use allocative::Allocative;
use starlark::collections::SmallMap;
use starlark::environment::GlobalsBuilder;
use starlark::values::dict::{Dict, DictRef};
use starlark::values::float::StarlarkFloat;
use starlark::values::list::ListRef;
use starlark::values::tuple::{AllocTuple, TupleRef};
use starlark::values::{
    Heap, NoSerialize, ProvidesStaticType, StarlarkValue, Value, ValueLike, starlark_value,
};
use starlark::{starlark_module, starlark_simple_value};
use windlass_contract::limits;

use crate::formats;

#[starlark_module]
pub fn globals(builder: &mut GlobalsBuilder) {
    fn str<'v>(
        #[starlark(require = pos)] value: Value<'v>,
        heap: Heap<'v>,
    ) -> starlark::Result<Value<'v>> {
        Ok(match value.unpack_str() {
            Some(_) => value,
            None => heap.alloc(to_text(value, heap)),
        })
    }

    fn repr<'v>(
        #[starlark(require = pos)] value: Value<'v>,
        heap: Heap<'v>,
    ) -> starlark::Result<String> {
        Ok(exact(value, heap).to_repr())
    }

    fn __percent<'v>(
        left: Value<'v>,
        right: Value<'v>,
        heap: Heap<'v>,
    ) -> starlark::Result<Value<'v>> {
        let Some(format) = left.unpack_str() else {
            return left.percent(right, heap);
        };
        let given =
            TupleRef::from_value(right).map_or(std::slice::from_ref(&right), TupleRef::content);
        let mut conversions = formats::conversions(format);
        // `%d` and `%f` need the number itself.
        let arguments = given.iter().map(|argument| match conversions.next() {
            Some('s' | 'r') => exact(*argument, heap),
            _ => *argument,
        });
        left.percent(heap.alloc(AllocTuple(arguments.collect::<Vec<_>>())), heap)
    }

    fn __exact<'v>(value: Value<'v>, heap: Heap<'v>) -> starlark::Result<Value<'v>> {
        Ok(exact(value, heap))
    }
}

/// What `str` gives.
pub fn to_text<'v>(value: Value<'v>, heap: Heap<'v>) -> String {
    exact(value, heap).to_str()
}

/// A value that prints as this one should.
fn exact<'v>(value: Value<'v>, heap: Heap<'v>) -> Value<'v> {
    with_digits(value, &mut Vec::new(), heap).unwrap_or(value)
}

/// A copy with [`Digits`] for each float, or `None` if there is no float. `within` holds the lists and dicts that lead
/// here, since one may hold itself.
fn with_digits<'v>(
    value: Value<'v>,
    within: &mut Vec<Value<'v>>,
    heap: Heap<'v>,
) -> Option<Value<'v>> {
    if let Some(float) = value.downcast_ref::<StarlarkFloat>() {
        return float.0.is_finite().then(|| heap.alloc(Digits(float.0)));
    }
    if within.len() > limits::DEPTH || within.iter().any(|outer| outer.ptr_eq(value)) {
        return None;
    }
    let mut copy = |items: &[Value<'v>]| {
        within.push(value);
        let copies: Vec<_> = items
            .iter()
            .map(|item| with_digits(*item, within, heap))
            .collect();
        within.pop();
        let both = copies.iter().zip(items);
        let has_float = copies.iter().any(Option::is_some);
        has_float.then(|| {
            both.map(|(copy, item)| copy.unwrap_or(*item))
                .collect::<Vec<_>>()
        })
    };
    if let Some(list) = ListRef::from_value(value) {
        return Some(heap.alloc(copy(list.content())?));
    }
    if let Some(tuple) = TupleRef::from_value(value) {
        return Some(heap.alloc(AllocTuple(copy(tuple.content())?)));
    }
    let dict = DictRef::from_value(value)?;
    let values = copy(&dict.values().collect::<Vec<_>>())?;
    let mut entries = SmallMap::new();
    for ((key, _), value) in dict.iter_hashed().zip(values) {
        entries.insert_hashed(key, value);
    }
    Some(heap.alloc(Dict::new(entries)))
}

/// A float that prints with the fewest digits that read back as it.
#[derive(Debug, ProvidesStaticType, NoSerialize, Allocative)]
struct Digits(f64);

starlark_simple_value!(Digits);

#[starlark_value(type = "digits")]
impl<'v> StarlarkValue<'v> for Digits {}

impl Display for Digits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}
