//! Finding the calls among the documents of standard input, and leaving the rest as it is.

use std::io::Read;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use windlass::{Ceiling, Loader, from_yaml, to_yaml_documents};

use super::call::{Expander, GROUP, is_call};
use super::flags::PostRender;
use crate::terminal::{Terminal, message_of};

const LONGEST_INPUT: usize = 64 << 20;

impl PostRender {
    /// Prints no object unless every call succeeds.
    pub async fn run(mut self, loader: &Loader, terminal: &Terminal) -> Result<()> {
        match self.expand_input(loader, terminal).await {
            Ok(output) => terminal.print(output),
            // Print invalid YAML, so that Helm quotes our error and installs nothing.
            Err(error) if self.fail_in_output => {
                let message = format!(
                    "\n\nwindlass: {}\n\n",
                    message_of(&error).replace(char::is_control, " ")
                );
                terminal.print(format!("error: !!int {}\n", Value::from(message)))
            }
            Err(error) => Err(error),
        }
    }

    async fn expand_input(&mut self, loader: &Loader, terminal: &Terminal) -> Result<Vec<u8>> {
        self.kubeconfig.follow_helm();
        let mut input = Vec::new();
        std::io::stdin()
            .take(LONGEST_INPUT as u64 + 1)
            .read_to_end(&mut input)
            .context("standard input")?;
        ensure!(
            input.len() <= LONGEST_INPUT,
            "standard input: larger than the limit of {} MiB",
            LONGEST_INPUT >> 20
        );

        let ceiling = self.allow.as_ref().map(Ceiling::read).transpose()?;
        let mut expander = Expander::new(self, ceiling, loader, terminal)?;
        let (mut output, mut line) = (Vec::new(), 1);
        for document in documents(&input) {
            match expand(&mut expander, document, line).await? {
                Some(expanded) => output.extend(expanded.bytes()),
                None => output.extend(document),
            }
            line += document.iter().filter(|byte| **byte == b'\n').count();
        }
        Ok(output)
    }
}

/// `None` for a document that is to pass through. One that cannot hold a call is not even parsed.
async fn expand(
    expander: &mut Expander<'_>,
    document: &[u8],
    line: usize,
) -> Result<Option<String>> {
    let text = String::from_utf8_lossy(document);
    if !text.contains(GROUP) {
        return Ok(None);
    }
    let place = || format!("the document at line {line} of standard input");
    let mut parsed = from_yaml(text.trim_start_matches('\u{feff}'), place())?;
    let is_several = parsed.len() > 1;
    let is_buried = |object: &Value| {
        let mut items = object["items"].as_array().into_iter().flatten();
        (is_several && is_call(object)) || (object["kind"] == "List" && items.any(is_call))
    };
    ensure!(
        !parsed.iter().any(is_buried),
        "{}: a call must be a document of its own, after a line of `---` that ends in a line feed",
        place()
    );
    let Some(mut object) = parsed.pop().filter(|_| !is_several) else {
        return Ok(None);
    };
    if object["kind"] == "ResourceList"
        && object["apiVersion"]
            .as_str()
            .is_some_and(|version| version.starts_with("config.kubernetes.io/"))
    {
        object["items"] = expand_list(expander, &object)
            .await
            .with_context(place)?
            .into();
        return Ok(Some(to_yaml_documents(&[object])));
    }
    if !is_call(&object) {
        return Ok(None);
    }
    let objects = expander.expand(&object).await.with_context(place)?;
    // Helm 4 parses its manifests before it hands them over, and marks each. Helm 3 has set its hooks aside by now.
    let is_from_helm_3 = text.lines().any(|line| line.starts_with("# Source: "))
        && !text.contains("postrenderer.helm.sh/");
    ensure!(
        !is_from_helm_3
            || objects
                .iter()
                .all(|object| object["metadata"]["annotations"]["helm.sh/hook"].is_null()),
        "{}: Helm 3 would install the hook that this helper returns as an ordinary resource; write a hook file, or use Helm 4",
        place()
    );
    Ok(Some(to_yaml_documents(&objects)))
}

async fn expand_list(expander: &mut Expander<'_>, list: &Value) -> Result<Vec<Value>> {
    let mut items = Vec::new();
    let given = list["items"].as_array().map_or(&[][..], Vec::as_slice);
    // kpt lists a function's configuration among the items too.
    let same = |item: &Value, config: &Value| {
        is_call(item) && item["spec"] == config["spec"] && item["kind"] == config["kind"]
    };
    let config = Some(&list["functionConfig"])
        .filter(|config| is_call(config) && !given.iter().any(|item| same(item, config)));
    for item in given
        .iter()
        .chain(config.filter(|config| config.get("spec").is_some()))
    {
        if is_call(item) {
            items.extend(expander.expand(item).await?)
        } else {
            items.push(item.clone())
        }
    }
    Ok(items)
}

/// Cuts before each `---` and after each `...`. YAML allows such lines nowhere else, not even inside a string.
fn documents(input: &[u8]) -> Vec<&[u8]> {
    let (mut cuts, mut at) = (vec![0], 0);
    for line in input.split_inclusive(|byte| *byte == b'\n') {
        let is = |marker: &[u8]| {
            line.strip_prefix(marker)
                .is_some_and(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))
        };
        cuts.extend(is(b"---").then_some(at));
        at += line.len();
        cuts.extend(is(b"...").then_some(at));
    }
    cuts.push(at);
    cuts.windows(2)
        .map(|ends| &input[ends[0]..ends[1]])
        .collect()
}
