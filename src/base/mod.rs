//! What every stage shares. Nothing here knows any stage.

pub mod answer;
pub mod artifact;
pub mod budget;
pub mod comparison;
pub mod data;
pub mod diagnostic;
pub mod doubt;
pub mod effort;
mod escape;
pub mod evidence;
pub mod figure;
pub mod fingerprint;
pub mod host;
pub mod number;
pub mod options;
pub mod output;
pub mod period;
pub mod phrase;
pub mod planner;
pub mod record;
pub mod source;
pub mod stack;
