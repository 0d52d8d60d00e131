//! From a spec to the files of a target: lowers the model, then hands finished data to `emit`.

mod dot;
pub mod monitor;
pub mod prism;
pub mod smt;

use crate::diagnostic::{Diagnostic, Result, codes::usage};
use crate::spec::Spec;

/// What a spec is compiled to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Target {
    /// A model and properties for PRISM and Storm
    Prism,
    /// SMT-LIB2 queries
    Smt,
    /// A monitor configuration
    Monitor,
    /// Graphviz drawings of the network and the monitors
    Dot,
    /// Each of them that the spec has something for
    All,
}

impl Target {
    /// What to add to the spec, if it has nothing for this target.
    fn lacks(self, spec: &Spec, options: &CompileOptions) -> Option<&'static str> {
        let model = &spec.model;
        let checks = options.check.map_or(&model.checks[..], |index| &model.checks[index..=index]);
        let has_check =
            |knowledge: bool| checks.iter().any(|check| check.is_about_knowledge() == knowledge);
        let (has_something, advice) = match self {
            Target::Prism => (
                has_check(false),
                "add a probability check, such as `check leak: P=? [ F jim received gripe ];`",
            ),
            Target::Smt => (
                has_check(true),
                "add a knowledge check, such as `check private: after spread: !K[jim] gripe;`",
            ),
            Target::Monitor => (
                !model.monitors.is_empty(),
                "add a monitor, such as `monitor paid { observe !leave U pay; }`",
            ),
            Target::Dot => (
                !model.agents.is_empty() || !model.monitors.is_empty(),
                "add an `agent` or a `monitor`",
            ),
            Target::All => (
                EACH.iter().any(|each| each.lacks(spec, options).is_none()),
                "add a `check`, a `monitor` or a `secret`",
            ),
        };
        (!has_something).then_some(advice)
    }
}

const EACH: [Target; 4] = [Target::Prism, Target::Smt, Target::Monitor, Target::Dot];

pub fn compile(spec: &Spec, target: Target, options: &CompileOptions) -> Result<Compiled> {
    if let Some(advice) = target.lacks(spec, options) {
        let name = format!("{target:?}").to_lowercase();
        return Err(match options.check.map(|index| &spec.model.checks[index]) {
            Some(check) if matches!(target, Target::Prism | Target::Smt) => {
                let other = if check.is_about_knowledge() { "smt" } else { "prism" };
                Diagnostic::new(
                    usage::NOTHING_TO_DO,
                    format!("`{}` is not a check for `--target {name}`", check.name),
                )
                .help(format!("use `--target {other}`"))
            }
            _ => Diagnostic::new(
                usage::NOTHING_TO_DO,
                format!("the spec has nothing for `--target {name}`"),
            )
            .help(advice),
        });
    }
    let mut all = Compiled::default();
    for each in EACH.into_iter().filter(|&each| {
        each == target || target == Target::All && each.lacks(spec, options).is_none()
    }) {
        let compiled = match each {
            Target::Prism => prism::compile(spec, options)?,
            Target::Smt => smt::compile(spec, options)?,
            Target::Monitor => monitor::compile(spec, options)?,
            Target::Dot | Target::All => dot::compile(spec)?,
        };
        all.artifacts.extend(compiled.artifacts);
        all.warnings.extend(
            compiled
                .warnings
                .into_iter()
                .filter(|new| !all.warnings.contains(new))
                .collect::<Vec<_>>(),
        );
    }
    Ok(all)
}

#[derive(Clone, Debug, Default)]
pub struct CompileOptions {
    /// `--check`: an index into the model's checks, of the kind that the target answers.
    pub check: Option<usize>,
    pub literal: bool,
    pub hoa: bool,
    /// `--node`, not yet looked up.
    pub node: Option<String>,
}

#[derive(Debug, Default)]
pub struct Compiled {
    pub artifacts: Vec<Artifact>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug)]
pub struct Artifact {
    /// A file name without folders. Parts that users choose go through `file_name_part`.
    pub name: String,
    /// Ends in a line break.
    pub text: String,
    /// Whether `-o -` prints it.
    pub main: bool,
}

/// A user's name as part of a file name: different names stay different, and none can leave the
/// output folder or pass the file system's length limit.
pub fn file_name_part(name: &str) -> String {
    const LONGEST: usize = 100;
    let mut part = String::new();
    let mut previous = '.';
    for character in name.chars() {
        let plain = character.is_alphanumeric() || "_-".contains(character);
        if plain || (character == '.' && previous != '.') {
            part.push(character);
        } else {
            let mut buffer = [0; 4];
            let bytes = character.encode_utf8(&mut buffer).bytes();
            part.extend(bytes.map(|byte| format!("%{byte:02X}")));
        }
        previous = character;
    }
    if part.len() <= LONGEST {
        return part;
    }
    let mut checksum = flate2::Crc::new();
    checksum.update(name.as_bytes());
    format!("{}~{:08x}", &part[..part.floor_char_boundary(LONGEST)], checksum.sum())
}
