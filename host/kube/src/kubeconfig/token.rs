//! A bearer token, which may be renewed in a file.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use http::HeaderValue;

use super::file::{User, is_set};
use super::target::read_file;

#[derive(Default)]
pub struct Token {
    last: Option<HeaderValue>,
    file: Option<PathBuf>,
}

impl Token {
    pub fn fixed(token: &str) -> Result<Self> {
        Ok(Self {
            last: header(token)?,
            file: None,
        })
    }

    /// As for kubectl, the file wins over the token beside it, unless it cannot be read.
    pub fn of(user: &User) -> Result<Self> {
        let mut token = Self::fixed(&user.token)?;
        if is_set(&user.token_file) {
            if token.last.is_none() {
                token.last = Some(read(&user.token_file)?);
            }
            token.file = Some(user.token_file.clone());
        }
        Ok(token)
    }

    pub fn is_set(&self) -> bool {
        self.last.is_some()
    }

    /// Reading the file for each request lets a wait go on as soon as the token is renewed. While it cannot be read,
    /// the last token is sent.
    pub fn current(&mut self) -> Option<HeaderValue> {
        if let Some(Ok(renewed)) = self.file.as_deref().map(read) {
            self.last = Some(renewed);
        }
        self.last.clone()
    }
}

fn read(path: &Path) -> Result<HeaderValue> {
    let bytes = read_file("tokenFile", path)?;
    header(&String::from_utf8_lossy(&bytes))?.context("the file that tokenFile names is empty")
}

fn header(token: &str) -> Result<Option<HeaderValue>> {
    if token.trim().is_empty() {
        return Ok(None);
    }
    let mut header = HeaderValue::try_from(format!("Bearer {}", token.trim()))
        .context("the token holds a line break or a control character")?;
    header.set_sensitive(true);
    Ok(Some(header))
}
