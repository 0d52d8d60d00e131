//! Every diagnostic code. A code keeps its meaning for good; `docs/diagnostics.md` is generated
//! from these tables. `E` is an error, `W` a warning and `N` a note.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Code {
    pub id: &'static str,
    pub summary: &'static str,
}

macro_rules! codes {
    ($($name:ident = $id:literal, $summary:literal;)*) => {
        $(pub const $name: super::Code = super::Code { id: $id, summary: $summary };)*
        #[cfg(test)]
        pub const ALL: &[super::Code] = &[$($name),*];
    };
}

pub mod input;
pub mod knowledge;
pub mod language;
pub mod monitor;
pub mod network;
pub mod usage;
