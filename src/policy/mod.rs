//! Hippocratic terms and the negotiation.

#[derive(Debug)]
pub struct Transaction;
