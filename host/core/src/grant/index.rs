//! Finding the rules for one object among many thousands. A task may have a rule for each object that it writes.

use std::collections::{BTreeSet, HashMap};

/// The positions of some rules in their list, by the namespaces and the names that they give.
#[derive(Clone, Debug, Default)]
pub struct RuleIndex {
    namespaces: Listed,
    names: Listed,
}

#[derive(Clone, Debug, Default)]
struct Listed {
    by_value: HashMap<String, BTreeSet<usize>>,
    /// The rules that give no value, and so cover all.
    unlimited: BTreeSet<usize>,
}

/// The rules that cover one value.
struct Covering<'a>(Vec<&'a BTreeSet<usize>>);

impl RuleIndex {
    /// Indexes rules by their namespaces and names. An empty list covers all.
    pub fn new<'a>(rules: impl IntoIterator<Item = (&'a [String], &'a [String])>) -> Self {
        let mut index = Self::default();
        for (position, (namespaces, names)) in rules.into_iter().enumerate() {
            index.namespaces.add(position, namespaces);
            index.names.add(position, names);
        }
        index
    }

    /// The rules that cover both the namespace and the name, in order. `None` asks for all namespaces, or all names.
    pub fn covering(&self, namespace: Option<&str>, name: Option<&str>) -> BTreeSet<usize> {
        let mut both = [
            self.namespaces.covering(namespace),
            self.names.covering(name),
        ];
        both.sort_by_key(Covering::len);
        let [fewer, more] = both;
        fewer.iter().filter(|rule| more.contains(*rule)).collect()
    }

    /// The rules that cover the name, whatever their namespaces, in order.
    pub fn covering_name(&self, name: Option<&str>) -> BTreeSet<usize> {
        self.names.covering(name).iter().collect()
    }
}

impl Listed {
    fn add(&mut self, rule: usize, values: &[String]) {
        if values.is_empty() {
            self.unlimited.insert(rule);
        }
        for value in values {
            self.by_value.entry(value.clone()).or_default().insert(rule);
        }
    }

    fn covering(&self, value: Option<&str>) -> Covering<'_> {
        let listing_it = value.and_then(|value| self.by_value.get(value));
        Covering(listing_it.into_iter().chain([&self.unlimited]).collect())
    }
}

impl Covering<'_> {
    fn len(&self) -> usize {
        self.0.iter().map(|rules| rules.len()).sum()
    }

    fn contains(&self, rule: usize) -> bool {
        self.0.iter().any(|rules| rules.contains(&rule))
    }

    fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().copied().flatten().copied()
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::{option, prop_assert_eq, proptest};

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn it_finds_what_a_look_at_every_rule_finds(
            rules in vec((vec("[a-c]", 0..3), vec("[a-c]", 0..3)), 0..8),
            namespace in option::of("[a-d]"),
            name in option::of("[a-d]"),
        ) {
            let covers = |listed: &[String], value: &Option<String>| {
                listed.is_empty() || value.as_ref().is_some_and(|value| listed.contains(value))
            };
            let mut expected: BTreeSet<usize> = (0..rules.len()).collect();
            let index = RuleIndex::new(rules.iter().map(|rule| (&rule.0[..], &rule.1[..])));

            expected.retain(|&rule| covers(&rules[rule].1, &name));
            prop_assert_eq!(&index.covering_name(name.as_deref()), &expected);
            expected.retain(|&rule| covers(&rules[rule].0, &namespace));
            prop_assert_eq!(index.covering(namespace.as_deref(), name.as_deref()), expected);
        }
    }
}
