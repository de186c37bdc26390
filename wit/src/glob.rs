//! Patterns for the paths of granted files. `host/chart/steps.tpl` reads them alike.

/// What a guest puts before a glob, to have `read-file` give the matching paths as a JSON list. No granted file has
/// such a path.
pub const LISTING: &str = "/glob/";

/// Whether a path has a wildcard.
pub fn is_glob(path: &str) -> bool {
    path.contains(['*', '?'])
}

/// Whether a path fits a glob. `?` is one character of a name, `*` any number of them, `**/` any number of folders, and
/// any other `**` anything at all.
pub fn matches(mut glob: &str, path: &str) -> bool {
    let path: Vec<char> = path.chars().collect();
    // Whether the glob so far fits the first so many characters. Trying each way in turn could take without end.
    let mut fits: Vec<bool> = (0..=path.len()).map(|length| length == 0).collect();
    while let Some(first) = glob.chars().next() {
        let wildcard = ["**/", "**"].into_iter().find(|it| glob.starts_with(it));
        let (token, rest) = glob.split_at(wildcard.map_or(first.len_utf8(), str::len));
        let mut next = vec![first == '*' && fits[0]];
        let mut has_begun = false;
        for (at, &character) in path.iter().enumerate() {
            has_begun |= fits[at];
            next.push(match token {
                "**/" => fits[at + 1] || (has_begun && character == '/'),
                "**" => fits[at + 1] || has_begun,
                "*" => fits[at + 1] || (next[at] && character != '/'),
                "?" => fits[at] && character != '/',
                _ => fits[at] && character == first,
            });
        }
        (fits, glob) = (next, rest);
    }
    fits[path.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_two_stars_go_into_folders() {
        for (glob, fitting, other) in [
            ("crds/*.yaml", "crds/a.yaml", "crds/old/a.yaml"),
            ("crds/*.yaml*", "crds/a.yaml.xz", "crds/a.json"),
            ("crds/**", "crds/old/a.yaml", "crds"),
            ("crds/**/a.yaml", "crds/a.yaml", "crds/ba.yaml"),
            ("**/a.yaml", "crds/old/a.yaml", "crds/a.yaml.gz"),
            ("a?c", "aüc", "a/c"),
            ("[ab]*", "[ab].yaml", "a.yaml"),
        ] {
            assert!(matches(glob, fitting), "{glob} {fitting}");
            assert!(!matches(glob, other), "{glob} {other}");
        }
    }
}
