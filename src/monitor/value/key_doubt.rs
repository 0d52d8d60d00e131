//! Doubts about which values are the same.

use super::keys;
use crate::base::diagnostic::Diagnostic;
use crate::base::diagnostic::codes::monitor::KEY_DOUBT;
use crate::base::source::abbreviate;

/// Why the keys of a monitor, or the values that a rule joins, may not be the ones that were meant.
#[derive(Clone, Debug, PartialEq)]
pub enum KeyDoubt {
    Apart([String; 2]),
    Merged([String; 2]),
    Rounded(String),
}

impl KeyDoubt {
    /// `field` is as the spec writes it.
    pub fn told(&self, monitor: &str, field: &str) -> Diagnostic {
        let quoted = |key: &String| format!("`{}`", abbreviate(key, 60));
        let doubt = |message| Diagnostic::new(KEY_DOUBT, message);
        let write = |function: &str| format!("write `log {{ {field} = {function}({field}); }}`");
        let as_two = format!("if they are two, {}", write("text"));
        match self {
            KeyDoubt::Apart([one, other]) => {
                let remedy = match (one.trim(), other.trim()) {
                    (one, other) if one == other => "trim",
                    (one, other) if one.to_lowercase() == other.to_lowercase() => "lower",
                    _ => "number",
                };
                let has_time = one.split(',').any(|it| keys::instant(it.as_bytes()).is_some());
                let (how, remedy) = match remedy {
                    "number" if has_time => {
                        ("the spelling of a time", "spell them alike, as `parse_time` does".into())
                    }
                    _ => ("case, outer spaces or leading zeros", write(remedy)),
                };
                doubt(format!("`{monitor}` keeps {} and {} apart", quoted(one), quoted(other)))
                    .note(format!("they differ only in {how}"))
                    .help(format!("if they are one, {remedy}"))
                    .help(as_two)
            }
            KeyDoubt::Merged([one, other]) => {
                doubt(format!("`{monitor}` takes {} and {} as one", quoted(one), quoted(other)))
                    .help(format!("if they are one number, {}", write("number")))
                    .help(as_two)
            }
            KeyDoubt::Rounded(key) => doubt(format!(
                "`{monitor}` has the key {}, which a spreadsheet may have rounded",
                quoted(key)
            ))
            .help(format!("export ids as text; if it is meant as a number, {}", write("number"))),
        }
    }
}
