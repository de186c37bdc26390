//! Where in a text something is wrong.

/// Both count from 1.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// Why a text cannot be read. The cause quotes nothing of the text, which may be secret.
#[derive(Debug, thiserror::Error)]
#[error("{cause} at line {} column {}", at.line, at.column)]
pub struct Refusal {
    pub at: Position,
    pub cause: String,
}

impl Position {
    pub const START: Self = Self { line: 1, column: 1 };

    pub fn of_byte(text: &str, offset: usize) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        Self {
            line: before.matches('\n').count() + 1,
            column: last_line.chars().count() + 1,
        }
    }
}
