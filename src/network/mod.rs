//! Networks: the ground rule graph, its reductions, and the engines that answer questions on it.

mod cascade;

pub use cascade::*;

use crate::diagnostic::Result;
use crate::model::Model;

/// Grounds the model's posts, relays and rules wherever a message can get.
pub fn ground(_model: &Model, _tracking: Tracking) -> Result<Cascade> {
    Ok(Cascade::default())
}
