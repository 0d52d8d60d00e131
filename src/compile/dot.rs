//! `--target dot`.

use super::{Artifact, Compiled, monitor};
use crate::diagnostic::Result;
use crate::emit::{self, dot::Drawing};
use crate::spec::Spec;

pub fn compile(spec: &Spec) -> Result<Compiled> {
    let model = &spec.model;
    let mut compiled =
        if model.monitors.is_empty() { Compiled::default() } else { monitor::draw(spec)? };
    if !model.agents.is_empty() {
        compiled.artifacts.iter_mut().for_each(|artifact| artifact.main = false);
        let text = emit::render(&Drawing::of(model, &spec.stem))?;
        compiled
            .artifacts
            .insert(0, Artifact { name: format!("{}.dot", spec.stem), text, main: true });
    }
    Ok(compiled)
}
